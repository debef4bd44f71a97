#version 460
#extension GL_ARB_fragment_shader_interlock : require
void main() {
    endInvocationInterlockARB(); //! error: one critical section
    beginInvocationInterlockARB();
    beginInvocationInterlockARB(); //! error: one critical section
    endInvocationInterlockARB();
}
