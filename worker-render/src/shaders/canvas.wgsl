// Triangles that are made anew each frame and have no material: text, plain shapes and beams.

struct Painted {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
    @location(2) world: vec3f,
}

@vertex
fn canvas_vertex(@location(0) position: vec3f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Painted {
    return Painted(project(position), uv, color, position);
}

// Plain shapes have a negative `u`, so that they share a batch with text.
@fragment
fn ink_fragment(in: Painted) -> @location(0) vec4f {
    clip(in.world);
    let uv = in.uv / vec2f(textureDimensions(base_texture));
    let coverage = textureSampleLevel(base_texture, clamp_sampler, uv, 0, 0.0).r;
    let color = select(min(to_linear(in.color.rgb) * view.gain, vec3f(1024.0)), in.color.rgb, encodes);
    return vec4f(color, in.color.a * select(coverage, 1.0, in.uv.x < 0.0));
}

// `u` runs from -1 to 1 across the band, which is shaded like a cylinder.
@fragment
fn beam_fragment(in: Painted) -> @location(0) vec4f {
    clip(in.world);
    return output(vec4f(to_linear(in.color.rgb * (1.0 - 0.5 * in.uv.x * in.uv.x)), in.color.a));
}
