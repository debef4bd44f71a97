#version 460
void main() {
    vec2 pair;
    pair.xxy.z = 1.0; //! error: cannot write
    pair.xx[0] = 1.0; //! error: cannot write
}
