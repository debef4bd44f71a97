#version 460
int declared_only();
int harmless() { return declared_only(); }
int again(int n) { return again(n); } //! error: recursive
void main() {}
