//! flags: --target-env=vulkan1.3
//! has: TileShadingRateQCOM 2 1 3
//! lacks: LocalSize
//! has: OpVariable ... TileAttachmentQCOM
//! has: OpImageGatherQCOM %v4float ... %int_2 %int_3 Offset
#version 460
#extension GL_QCOM_tile_shading : require
#extension GL_QCOM_image_processing3 : require
layout(shading_rate_xQCOM = 2, shading_rate_zQCOM = 3) in;
layout(binding = 0, tile_attachmentQCOM, rgba8) uniform image2D colours[2];
layout(binding = 1) uniform sampler2D detail;

void main() {
    ivec2 at = ivec2(gl_TileOffsetQCOM + gl_TileApronSizeQCOM);
    imageStore(colours[0], at, imageLoad(colours[1], at) * textureGatherV2OffsetQCOM(detail, vec2(0.5), at, 2));
}
