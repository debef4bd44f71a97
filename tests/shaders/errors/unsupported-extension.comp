#version 460
#extension GL_EXT_ray_querry : require //! error: `GL_EXT_ray_querry` is not supported ... `GL_EXT_ray_query`
void main() { rayQueryEXT query; }
