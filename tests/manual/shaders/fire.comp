#version 450
struct Spark { vec3 at; float heat; vec2 extent; };
layout(binding = 0) buffer Fire { mat3 wind; Spark sparks[]; } fire;
void main() {}
