#version 450
layout(location = 0) out float level;
void main() { level = TAPS; }
