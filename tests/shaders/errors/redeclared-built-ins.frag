#version 460
layout(origin_upper_left) in vec4 gl_FragCoord;
float depth() { return gl_FragCoord.z; }
layout(origin_upper_left) in vec4 gl_FragCoord;
in vec4 gl_FragCoord; //! error: the same layout
in float gl_ClipDistance[9]; //! error: `gl_MaxClipDistances` is 8
in float gl_CullDistance[2];
in float gl_CullDistance[3]; //! error: another size
void main() {}
