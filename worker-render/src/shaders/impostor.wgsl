// Draws an impostor: its box, in which each pixel follows its ray to the first voxel that is filled.
// `Volume` in the interest crate has the layout.

struct Shell {
    @builtin(position) position: vec4f,
    @location(0) world: vec3f,
    // The same place, and the way from the eye to it, in voxels.
    @location(1) grid: vec3f,
    @location(2) ray: vec3f,
    // Its slot, and the row at which its volume starts.
    @location(3) @interpolate(flat) ids: vec2u,
    @location(4) @interpolate(flat) presence: f32,
}

struct Hit {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

fn voxel_counts(row: u32) -> vec3u {
    return (vec3u(poses[row].w) >> vec3u(0u, 8u, 16u)) & vec3u(255u);
}

fn cofactors(rows: mat3x4f) -> mat3x3f {
    return mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
}

// The draw's base vertex is eight times the volume's row.
@vertex
fn impostor_vertex(@location(6) slot: u32, @builtin(vertex_index) index: u32) -> Shell {
    let row = index >> 3u;
    let corner = vec3f((vec3u(index) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
    let size = pose_row(row + 1u).xyz;
    let counts = vec3f(voxel_counts(row));
    let rows = instances[slot].rows;
    let across = cofactors(rows);
    let world = shrunk(vec4f(pose_row(row).xyz + size * corner, 1.0) * rows, slot);
    let ray = across * (world - view.eye) / dot(rows[0].xyz, across[0]) * counts / size;
    return Shell(project(world), world, corner * counts, ray, vec2u(slot, row), presence(slot));
}

@fragment
fn impostor_fragment(in: Shell) -> Hit {
    let slot = in.ids.x;
    let counts = vec3f(voxel_counts(in.ids.y));
    let ray = select(in.ray, vec3f(1e-6), abs(in.ray) < vec3f(1e-6));
    let entries = min(-in.grid / ray, (counts - in.grid) / ray);
    var along = max(entries.x, max(entries.y, entries.z));
    var crossed = vec3f(entries == vec3f(along));
    var cell = clamp(floor(in.grid + ray * along), vec3f(), counts - 1.0);
    var voxel = 0u;
    for (var steps = 0u; steps < 96u && all(cell >= vec3f()) && all(cell < counts); steps++) {
        let number = u32(cell.x + counts.x * (cell.y + counts.y * cell.z));
        voxel = poses[in.ids.y + 2u + number / 4u][number % 4u];
        if voxel != 0u {
            break;
        }
        let exits = (cell + step(vec3f(), ray) - in.grid) / ray;
        along = min(exits.x, min(exits.y, exits.z));
        crossed = vec3f(exits == vec3f(along));
        cell += crossed * sign(ray);
    }
    let position = in.world + (in.world - view.eye) * along * in.presence;
    let root = vec3f((vec3u(voxel) >> vec3u(0u, 5u, 11u)) & vec3u(31u, 63u, 31u)) / vec3f(31.0, 63.0, 31.0);
    var own = unit(vec3f((vec3u(voxel) >> vec3u(16u, 21u, 26u)) & vec3u(31u)) - 16.0);
    // Both sides of something thin share a voxel.
    own *= select(1.0, -1.0, dot(own, crossed * sign(ray)) > 0.5);
    let rows = instances[slot].rows;
    let across = cofactors(rows);
    let normal = unit(own * across) * sign(dot(rows[0].xyz, across[0]));

    let lit = model_light(slot, position, normal, normal, 1.0, 1.0);
    var sunshine = 1.0;
    if has(SHADOWS) {
        sunshine = sun_shadow(position, normal);
    }
    var light = lit.diffuse + lit.sun * sunshine;
    if has(LIGHTS) {
        light += dynamic_light(position, normal);
    }
    var color = root * root * instances[slot].color.rgb * select(light, vec3f(1.0), voxel >> 31u == 1u);
    if has(FOG) {
        color = fogged(color, position);
    }
    clip(position);
    if voxel == 0u {
        discard;
    }
    let projected = project(position);
    return Hit(output(vec4f(color, 1.0)), projected.z / projected.w);
}
