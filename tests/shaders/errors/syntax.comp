#version 460
void main() {
    int a = 1
    int b = nothing; //! error: expected `;`, found the keyword `int`
}
