// What every program of the scene shares: its bindings, and colour, fog and clipping. Light is linear.

// gpu/specialising.rs supplies two things that are constant in a variant: `has`, which says whether it
// has any of some `Features`, and `encodes`, which says whether the target holds sRGB values.

// Matches `ViewUniform` in scene/viewpoint.rs.
struct View {
    view_projection: mat4x4f,
    inverse_view_projection: mat4x4f,
    view: mat4x4f,
    eye: vec3f,
    time: f32,
    viewport: vec4f,
    fog_color: vec3f,
    fog_max_density: f32,
    fog_start: f32,
    fog_per_unit: f32,
    // Fog fills only the water below this height, if `fog_is_water` is 1.
    water_height: f32,
    fog_is_water: f32,
    sun_direction: vec3f,
    gain: f32,
    sun_color: vec3f,
    sky_ambient: vec3f,
    clip_planes: array<vec4f, 6>,
    // How many units across an instance must be to be drawn: so many, and more for each unit from an eye.
    gauge_eye: vec3f,
    least_per_unit: f32,
    least_at_eye: f32,
}

// Matches `Light` in map/model_light.rs.
struct Light {
    // For a distant light, the direction towards it.
    position: vec3f,
    // Bytes: its kind, its style, and its cone's exponent in sixteenths.
    traits: u32,
    axis: vec3f,
    color: u32,
    attenuation: vec3f,
    cone: u32,
}

// Matches `Record` in scene/records.rs.
struct Instance {
    rows: mat3x4f,
    color: vec4f,
    // Where its bones, eyes and flex weights start in `poses`, or 0.
    pose: vec4u,
    // Where its vertices' baked light starts.
    baked: u32,
    cubemap: u32,
    // Opacity falls from 1 at the first distance, by the second for each unit.
    fade: vec2f,
    sphere: vec4f,
    player_color: u32,
    // Light arriving from +x, -x, +y, -y, +z and -z.
    ambient: array<u32, 6>,
    light_count: u32,
    lights: array<Light, 4>,
}

// Matches `Uniform` in assets/uniform.rs.
struct Material {
    color: vec4f,
    base_transform: mat2x4f,
    second_transform: mat2x4f,
    bump_transform: mat2x4f,
    detail_transform: mat2x4f,
    mask_transform: mat2x4f,
    // Of the base, second, bump and detail textures.
    frames: vec4u,
    detail_tint: vec3f,
    detail_amount: f32,
    envmap_tint: vec3f,
    envmap_contrast: f32,
    envmap_saturation: vec3f,
    // How much is reflected when the surface is seen head-on.
    envmap_head_on: f32,
    glow_tint: vec3f,
    glow: f32,
    phong_tint: vec3f,
    phong_exponent: f32,
    fresnel_ranges: vec3f,
    phong_boost: f32,
    // The reflection's strength is this, dotted with (1, base alpha, bump alpha).
    envmap_mask: vec3f,
    envmap_fresnel: f32,
    texture_opacity: f32,
    alpha_reference: f32,
    vertex_color: f32,
    vertex_alpha: f32,
    detail_mode: u32,
    half_lambert: f32,
    tint_by_alpha: f32,
    tint_replaces: f32,
    rim_exponent: f32,
    rim_boost: f32,
    rim_mask: f32,
    albedo_tint: f32,
    base_masks_phong: f32,
    exponent_range: f32,
    ssbump_scale: f32,
    wears_player_color: f32,
    // Each 0 or 1: fog applies; fog has its colour, and is not black; the iris hides the white.
    is_fogged: f32,
    fog_shows: f32,
    iris_covers: f32,
    // The colour that leaves a modulated picture as it is.
    neutral: f32,
    extra: array<vec4f, 8>,
}

@group(0) @binding(0) var<uniform> view: View;
// The brightness of each of the 64 light styles.
@group(0) @binding(1) var<uniform> light_styles: array<vec4f, 16>;
@group(0) @binding(2) var<storage, read> instances: array<Instance>;
@group(0) @binding(3) var<storage, read> baked_light: array<u32>;
@group(0) @binding(4) var lightmap: texture_2d<f32>;
@group(0) @binding(5) var cubemaps: texture_cube_array<f32>;
@group(0) @binding(6) var clamp_sampler: sampler;
// Laid out in assets/rig.rs.
@group(0) @binding(7) var<storage, read> poses: array<vec4u>;

// The textures are in the order of `Layer` in assets/layers.rs.
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var texture_sampler: sampler;
@group(1) @binding(2) var repeat_sampler: sampler;
@group(1) @binding(3) var envmap: texture_cube<f32>;
@group(1) @binding(4) var base_texture: texture_2d_array<f32>;
@group(1) @binding(5) var second_texture: texture_2d_array<f32>;
@group(1) @binding(6) var bump_texture: texture_2d_array<f32>;
@group(1) @binding(7) var second_bump_texture: texture_2d_array<f32>;
@group(1) @binding(8) var detail_texture: texture_2d_array<f32>;
@group(1) @binding(9) var envmap_mask_texture: texture_2d_array<f32>;
@group(1) @binding(10) var glow_mask_texture: texture_2d_array<f32>;
@group(1) @binding(11) var light_warp_texture: texture_2d_array<f32>;
// `$blendmodulatetexture` or `$phongexponenttexture`.
@group(1) @binding(12) var control_texture: texture_2d_array<f32>;

struct MeshVertex {
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) normal: vec3f,
    @location(3) tangent: vec4f,
    @location(4) color: vec4f,
    @location(5) lightmap: vec3f,
    @location(6) slot: u32,
    @location(7) bones: vec4u,
    @location(8) weights: vec4f,
    @location(9) flexes: u32,
}

fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-20));
}

fn pose_row(row: u32) -> vec4f {
    return bitcast<vec4f>(poses[row]);
}

// From 1 to 0 as an instance gets too small to draw, as `presence` in the interest crate.
fn presence(slot: u32) -> f32 {
    let sphere = instances[slot].sphere;
    let least = view.least_at_eye + view.least_per_unit * distance(sphere.xyz, view.gauge_eye);
    return select(1.0, saturate(4.0 * sphere.w / least - 2.0), least > 0.0 && sphere.w > 0.0);
}

// At a few pixels, shrinking looks like fading, and needs no blending.
fn shrunk(position: vec3f, slot: u32) -> vec3f {
    return position + (instances[slot].sphere.xyz - position) * (1.0 - presence(slot));
}

// Flexed, skinned and placed. The direction of growing `v` is `cross(normal, tangent.xyz) * tangent.w`.
// A software rasteriser skips loops but not branches, so what few vertices need is in loops.
fn in_world(rest: MeshVertex) -> MeshVertex {
    // The map's own surfaces have no pose, and their pipelines compile sooner for knowing it.
    let pose = select(instances[rest.slot].pose, vec4u(), has(LIGHTMAP));
    var vertex = rest;
    for (var row = rest.flexes; row != 0u && pose.z != 0u;) {
        let delta = poses[row];
        let sides = pose_row(pose.z + (delta.x & 0xffffu));
        let traits = unpack4x8unorm(delta.x);
        let weight = mix(sides.x, sides.y, traits.z);
        let middle = unpack2x16float(delta.z);
        vertex.position += vec3f(unpack2x16float(delta.y), middle.x) * weight;
        vertex.normal += vec3f(middle.y, unpack2x16float(delta.w)) * weight;
        row = select(row + 1u, 0u, traits.w > 0.0);
    }
    if has(IRIS) && pose.y != 0u && rest.bones.w != 0u {
        let planes = pose.y + 2u * rest.bones.w - 2u;
        let on_iris = vec4f(vertex.position, 1.0) * mat2x4f(pose_row(planes), pose_row(planes + 1u));
        vertex.lightmap = vec3f(on_iris, 0.0);
    }
    let unmoved = f32(pose.x == 0u);
    var skin = mat3x4f(vec4f(unmoved, 0.0, 0.0, 0.0), vec4f(0.0, unmoved, 0.0, 0.0), vec4f(0.0, 0.0, unmoved, 0.0));
    var bones = rest.bones;
    for (var weights = rest.weights; weights.x > 0.0 && pose.x != 0u; weights = vec4f(weights.yzw, 0.0)) {
        let row = pose.x + 3u * bones.x;
        skin += mat3x4f(pose_row(row), pose_row(row + 1u), pose_row(row + 2u)) * weights.x;
        bones = bones.yzwx;
    }
    let rows = instances[rest.slot].rows;
    // Normals take the cofactors, which keeps them upright on a stretched surface.
    let across = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    let handedness = select(1.0, -1.0, dot(rows[0].xyz, across[0]) < 0.0);
    vertex.position = shrunk(vec4f(vec4f(vertex.position, 1.0) * skin, 1.0) * rows, rest.slot);
    vertex.normal = unit(vec4f(vertex.normal, 0.0) * skin * across) * handedness;
    vertex.tangent = vec4f(unit(vec4f(vec4f(rest.tangent.xyz, 0.0) * skin, 0.0) * rows), rest.tangent.w * handedness);
    return vertex;
}

fn project(position: vec3f) -> vec4f {
    return view.view_projection * vec4f(position, 1.0);
}

fn transformed(uv: vec2f, transform: mat2x4f) -> vec2f {
    return vec4f(uv, 1.0, 0.0) * transform;
}

fn to_linear(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

fn to_srgb(light: vec3f) -> vec3f {
    let color = saturate(light);
    return select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
}

fn decoded(texel: vec4f, is_encoded: bool) -> vec4f {
    if is_encoded {
        return vec4f(to_linear(texel.rgb), texel.a);
    }
    return texel;
}

fn base_texel(uv: vec2f) -> vec4f {
    if has(NEAREST_TEXEL) {
        let size = vec2f(textureDimensions(base_texture));
        let center = (floor(uv * size) + 0.5) / size;
        return decoded(textureSampleLevel(base_texture, texture_sampler, center, material.frames.x, 0.0), has(ENCODED_BASE));
    }
    return decoded(textureSample(base_texture, texture_sampler, uv, material.frames.x), has(ENCODED_BASE));
}

fn second_texel(uv: vec2f) -> vec4f {
    return decoded(textureSample(second_texture, texture_sampler, uv, material.frames.y), has(ENCODED_SECOND));
}

fn bump_texel(uv: vec2f) -> vec4f {
    return textureSample(bump_texture, repeat_sampler, uv, material.frames.z);
}

fn environment(direction: vec3f) -> vec3f {
    return textureSample(envmap, clamp_sampler, direction).rgb;
}

fn graded_reflection(light: vec3f) -> vec3f {
    let color = mix(light, light * light, material.envmap_contrast);
    return mix(vec3f(dot(color, vec3f(0.299, 0.587, 0.114))), color, material.envmap_saturation);
}

fn lightmap_at(uv: vec2f) -> vec3f {
    return textureSampleLevel(lightmap, clamp_sampler, uv, 0.0).rgb;
}

fn fog_amount(position: vec3f) -> f32 {
    let depth = -(view.view * vec4f(position, 1.0)).z;
    let under_water = saturate((view.water_height - position.z) / max(view.eye.z - position.z, 1e-3));
    let through = depth * mix(1.0, under_water, view.fog_is_water);
    let amount = clamp((through - view.fog_start) * view.fog_per_unit, 0.0, view.fog_max_density);
    // The air's fog thickens with the square.
    return amount * mix(amount, 1.0, view.fog_is_water) * material.is_fogged;
}

fn fogged(color: vec3f, position: vec3f) -> vec3f {
    return mix(color, view.fog_color * material.fog_shows, fog_amount(position));
}

fn clip(position: vec3f) {
    if has(CLIP) {
        let at = vec4f(position, 1.0);
        let planes = &view.clip_planes;
        let first = vec3f(dot(planes[0], at), dot(planes[1], at), dot(planes[2], at));
        let last = vec3f(dot(planes[3], at), dot(planes[4], at), dot(planes[5], at));
        if any(min(first, last) < vec3f(0.0)) {
            discard;
        }
    }
}

fn output(color: vec4f) -> vec4f {
    if encodes {
        return vec4f(to_srgb(color.rgb), color.a);
    }
    // A float target clamps nothing itself, and one infinity would spread through the bloom.
    return clamp(vec4f(color.rgb * view.gain, color.a), vec4f(0.0), vec4f(vec3f(1024.0), 1.0));
}
