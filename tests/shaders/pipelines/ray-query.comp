// Two rays through two triangles, of which each ray accepts a different one.
//! flags: --target-env=vulkan1.2
//! needs: VK_KHR_ray_query
//! scene 0: f32 0 0 2  1 0 2  0 1 2   0 0 5  2 0 5  0 2 5
//! image 1 2x1
//! expect 1: f32 ~0.25 ~0.5 0 ~2   ~0.125 ~0.25 1 ~5
#version 460
#extension GL_EXT_ray_query : require
layout(local_size_x = 2) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1, rgba32f) uniform writeonly image2D picture;

void traverse(rayQueryEXT query, int wanted) {
    while (rayQueryProceedEXT(query)) {
        if (rayQueryGetIntersectionPrimitiveIndexEXT(query, false) == wanted) rayQueryConfirmIntersectionEXT(query);
    }
}

void main() {
    int x = int(gl_LocalInvocationID.x);
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsNoneEXT, 0xff, vec3(0.25, 0.5, 0.0), 0.0, vec3(0, 0, 1), 10.0);
    traverse(query, x);
    if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionTriangleEXT) {
        int triangle = rayQueryGetIntersectionPrimitiveIndexEXT(query, true);
        vec2 barycentrics = rayQueryGetIntersectionBarycentricsEXT(query, true);
        imageStore(picture, ivec2(x, 0), vec4(barycentrics, triangle, rayQueryGetIntersectionTEXT(query, true)));
    }
}
