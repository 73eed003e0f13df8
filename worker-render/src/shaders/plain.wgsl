// Meshes without their materials' look: depth alone, and the overdraw view.

struct Plain {
    @builtin(position) position: vec4f,
    @location(0) world: vec3f,
    @location(1) uv: vec2f,
}

@vertex
fn plain_vertex(vertex: MeshVertex) -> Plain {
    let world = in_world(vertex).position;
    return Plain(project(world), world, transformed(vertex.uv, material.base_transform));
}

@fragment
fn depth_fragment(in: Plain) {
    if has(ALPHA_TEST) && base_texel(in.uv).a < material.alpha_reference {
        discard;
    }
    clip(in.world);
}

// Added once for each layer: red fills up after 8, green after 32 and blue after 128.
@fragment
fn overdraw_fragment(in: Plain) -> @location(0) vec4f {
    return vec4f(1.0 / 8.0, 1.0 / 32.0, 1.0 / 128.0, 1.0);
}
