// Copies runs of rows to their places, a workgroup for each. gpu/scatter.rs has the layout.

@group(0) @binding(0) var<storage, read> pending: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> rows: array<vec4u>;

@compute @workgroup_size(32)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group.y * 32768u + group.x;
    if number < pending[0].y {
        let run = pending[pending[0].x + number];
        for (var row = lane; row < run.z; row += 32u) {
            rows[run.x + row] = pending[run.y + row];
        }
    }
}
