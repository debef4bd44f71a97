//! has: OpMemberDecorate ... Flat
//! has: OpExecutionMode ... DepthGreater
//! lacks: OpDPdx
#version 460
layout(location = 0) in Surface {
    int material; //! warning: taken to be `flat`
};
layout(depth_greater) out;
const float SLOPE = dFdx(2.0);
void main() { gl_FragDepth = float(material) + SLOPE; }
