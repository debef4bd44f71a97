#version 460
void main() {
    gl_ClipDistance[7] = 1.0;
    gl_ClipDistance[8] = 1.0; //! error: needs 9 distances
}
