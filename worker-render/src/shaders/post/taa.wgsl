// Temporal anti-aliasing: averages the jittered picture in `first` into the history in `second`.

// A Catmull-Rom filter in five taps. A bilinear one would blur the history more at every frame.
fn history_at(pixel: vec2f) -> vec3f {
    let size = vec2f(textureDimensions(second));
    let base = floor(pixel - 0.5) + 0.5;
    let t = pixel - base;
    let before = t * (t * (1.0 - 0.5 * t) - 0.5);
    let after = t * t * (0.5 * t - 0.5);
    let inner = 1.0 - before - after;
    let middle = (base + t * (0.5 + t * (2.0 - 1.5 * t)) / inner) / size;
    let low = (base - 1.0) / size;
    let high = (base + 2.0) / size;
    let sum = vec4f(blurred(second, middle), 1.0) * inner.x * inner.y
        + vec4f(blurred(second, vec2f(low.x, middle.y)), 1.0) * before.x * inner.y
        + vec4f(blurred(second, vec2f(high.x, middle.y)), 1.0) * after.x * inner.y
        + vec4f(blurred(second, vec2f(middle.x, low.y)), 1.0) * inner.x * before.y
        + vec4f(blurred(second, vec2f(middle.x, high.y)), 1.0) * inner.x * after.y;
    return sum.rgb / sum.a;
}

@fragment
fn accumulate(in: Pixel) -> Twice {
    let at = vec2i(in.position.xy);
    let here = texel(first, at).rgb;
    var least = here;
    var most = here;
    var nearest = 0.0;
    for (var n = 0; n < 9; n++) {
        let neighbour = at + vec2(n % 3, n / 3) - 1;
        let color = texel(first, neighbour).rgb;
        least = min(least, color);
        most = max(most, color);
        // An edge moves with what is in front.
        nearest = max(nearest, texel(exact, neighbour).r);
    }
    let now = vec4f(clip_position(in.position.xy), nearest, 1.0);
    // View models have the front tenth of the depths, and move with the camera.
    let then = select(post.reprojection * now, now, nearest >= 0.9);
    let was_seen = then.w > 0.0 && all(abs(then.xy) < then.ww);
    let place = select(vec2f(), then.xy / then.w, was_seen) * vec2f(0.5, -0.5) + 0.5;
    // What is unlike all of the neighbours has moved or been uncovered.
    let history = clamp(history_at(post.viewport.xy + place * post.viewport.zw), least, most);
    let color = vec4f(mix(history, here, select(1.0, post.novelty, was_seen)), 1.0);
    return Twice(color, color);
}
