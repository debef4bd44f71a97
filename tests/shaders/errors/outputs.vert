#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node { int value; };
out gl_PerVertex { vec4 gl_Position; vec4 gl_Position; }; //! error: already a member `gl_Position`
layout(location = 0) out Node node; //! error: cannot
layout(location = 1, xfb_buffer = 4, xfb_offset = 0) out float unheard; //! error: `gl_MaxTransformFeedbackBuffers`
layout(xfb_buffer = 1, xfb_stride = 260) out; //! error: at most ... 64
layout(location = 2, xfb_buffer = 2, xfb_offset = 256) out float far; //! error: at most ... 64
void main() {}
