// What Water and Refract share: a surface that shows a copy of the picture behind it.

@group(2) @binding(3) var scene_color: texture_2d<f32>;

struct Pane {
    @builtin(position) position: vec4f,
    @location(0) world: vec3f,
    @location(1) uv: vec2f,
    @location(2) normal: vec3f,
    @location(3) tangent: vec4f,
    @location(4) tint: vec4f,
    @location(5) @interpolate(flat) cubemap: u32,
}

@vertex
fn pane_vertex(rest: MeshVertex) -> Pane {
    let vertex = in_world(rest);
    let instance = &instances[vertex.slot];
    return Pane(project(vertex.position), vertex.position, vertex.uv, vertex.normal, vertex.tangent, vertex.color, instance.cubemap);
}

@vertex
fn canvas_pane_vertex(@location(0) position: vec3f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Pane {
    return Pane(project(position), position, uv, unit(view.eye - position), vec4f(1.0, 0.0, 0.0, 1.0), color, 0u);
}

// From 0 to 1 across the viewport.
fn place_of(in: Pane) -> vec2f {
    return (in.position.xy - view.viewport.xy) / view.viewport.zw;
}

fn scene_at(place: vec2f) -> vec3f {
    let pixel = view.viewport.xy + clamp(place * view.viewport.zw, vec2f(0.5), view.viewport.zw - 0.5);
    let texel = textureSampleLevel(scene_color, clamp_sampler, pixel / vec2f(textureDimensions(scene_color)), 0.0);
    return decoded(texel, encodes).rgb;
}

fn scene_around(place: vec2f, reach: f32) -> vec3f {
    let across = vec2f(reach, -reach);
    return 0.25 * (scene_at(place - reach) + scene_at(place + reach) + scene_at(place - across) + scene_at(place + across));
}

// From the texture's axes to the world's.
fn bent(in: Pane, normal: vec3f) -> vec3f {
    return mat3x3f(in.tangent.xyz, cross(in.normal, in.tangent.xyz) * in.tangent.w, in.normal) * normal;
}

fn surroundings(in: Pane, way: vec3f) -> vec3f {
    if has(NEAREST_ENVMAP) {
        return textureSample(cubemaps, clamp_sampler, way, in.cubemap).rgb;
    }
    return environment(way);
}

// Above 1, a tint is taken as it is.
fn linear_tint(tint: vec3f) -> vec3f {
    return min(pow(max(tint, vec3f(1e-6)), vec3f(2.2)), max(tint, vec3f(1.0)));
}
