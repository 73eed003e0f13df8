// Samples a model's surface from six sides, for its impostor. Its instance fits it into the unit cube.

struct Sampled {
    @builtin(position) position: vec4f,
    @location(0) place: vec3f,
    @location(1) uv: vec2f,
    @location(2) normal: vec3f,
    @location(3) tint: vec3f,
}

// Each of six instances is a picture, in three columns and two rows.
@vertex
fn baking_vertex(rest: MeshVertex, @builtin(instance_index) instance: u32) -> Sampled {
    let vertex = in_world(rest);
    let at = vertex.position;
    let column = instance % 3u;
    let row = f32(instance / 3u % 2u);
    let seen = select(select(at, at.yzx, column == 1u), at.zxy, column == 2u);
    let corner = (seen.xy + vec2f(f32(column), row)) / vec2f(1.5, 1.0) - 1.0;
    let depth = 0.25 + 0.5 * mix(seen.z, 1.0 - seen.z, row);
    let rows = instances[rest.slot].rows;
    let normal = unit(vertex.normal * vec3f(rows[0].x, rows[1].y, rows[2].z));
    let tint = material.color.rgb * mix(vec3f(1.0), to_linear(vertex.color.rgb), material.vertex_color);
    return Sampled(vec4f(corner, depth, 1.0), at, vertex.uv, normal, tint);
}

// Read by `samples` in scene/impostors/baking.rs.
@fragment
fn baking_fragment(in: Sampled) -> @location(0) vec4u {
    var base = base_texel(transformed(in.uv, material.base_transform));
    if has(DETAIL) {
        base = detailed(base, detail_texel(in.uv));
    }
    if has(ALPHA_TEST) && base.a * material.color.a < material.alpha_reference {
        discard;
    }
    let glow = select(1.0, base.a * material.glow, has(LIT));
    let color = vec4f(sqrt(saturate(tinted(base, in.tint))), glow);
    return vec4u(pack4x8unorm(vec4f(in.place, 1.0)), pack4x8snorm(vec4f(unit(in.normal), 0.0)), pack4x8unorm(color), 0u);
}
