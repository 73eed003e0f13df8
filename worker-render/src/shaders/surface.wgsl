// Source's generic shaders: lightmapped, lit as a model or unlit, according to the features.

struct Surface {
    @builtin(position) position: vec4f,
    @location(0) world: vec3f,
    @location(1) uv: vec2f,
    @location(2) normal: vec3f,
    @location(3) tangent: vec4f,
    @location(4) tint: vec4f,
    // The vertex's `lightmap`, and how far it is blended to the second texture.
    @location(5) lightmap: vec4f,
    // What was worked out at the vertices.
    @location(6) light: vec3f,
    @location(7) sun: vec3f,
    @location(8) @interpolate(flat) slot: u32,
}

@vertex
fn surface_vertex(rest: MeshVertex, @builtin(vertex_index) index: u32) -> Surface {
    let vertex = in_world(rest);
    let instance = &instances[vertex.slot];
    var out: Surface;
    out.world = vertex.position;
    out.position = project(out.world);
    out.uv = vertex.uv;
    out.normal = vertex.normal;
    out.tangent = vertex.tangent;
    out.lightmap = vec4f(vertex.lightmap, vertex.color.a);
    out.slot = vertex.slot;
    let own = vec4f(to_linear(vertex.color.rgb), vertex.color.a);
    out.tint = instance.color * material.color * mix(vec4f(1.0), own, vec4f(vec3f(material.vertex_color), material.vertex_alpha));
    out.tint.a *= 1.0 - saturate((distance(out.world, view.eye) - instance.fade.x) * instance.fade.y);
    out.tint *= vec4f(mix(vec3f(1.0), unpack_light(instance.player_color), material.wears_player_color), 1.0);
    if has(BAKED) {
        out.light = pow(unpack4x8unorm(baked_light[instance.baked + index]).rgb * 2.0, vec3f(2.2));
    } else if has(LIT) {
        if !has(PER_PIXEL) {
            let lit = model_light(vertex.slot, out.world, out.normal, out.normal, 1.0, 1.0);
            out.light = lit.diffuse;
            out.sun = lit.sun;
        }
    }
    return out;
}

@vertex
fn canvas_vertex(@location(0) position: vec3f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Surface {
    var out: Surface;
    out.world = position;
    out.position = project(position);
    out.uv = uv;
    out.tint = material.color * vec4f(to_linear(color.rgb), color.a);
    return out;
}

// `weights` are the shares of the three bumped lightmaps.
fn baked_surface(in: Surface, weights: vec3f) -> vec3f {
    if !has(BUMP) {
        return lightmap_at(in.lightmap.xy);
    }
    let step = vec2f(in.lightmap.z, 0.0);
    return weights.x * lightmap_at(in.lightmap.xy + step)
        + weights.y * lightmap_at(in.lightmap.xy + step * 2.0)
        + weights.z * lightmap_at(in.lightmap.xy + step * 3.0);
}

fn reflection(in: Surface, mirrored: vec3f, alphas: vec2f) -> vec3f {
    var color: vec3f;
    if has(NEAREST_ENVMAP) {
        color = textureSample(cubemaps, clamp_sampler, mirrored, instances[in.slot].cubemap).rgb;
    } else {
        color = environment(mirrored);
    }
    color *= material.envmap_tint * dot(material.envmap_mask, vec3f(1.0, alphas));
    if has(ENVMAP_MASK) {
        color *= textureSample(envmap_mask_texture, texture_sampler, transformed(in.uv, material.mask_transform), 0).rgb;
    }
    return graded_reflection(color);
}

// Multiplies the picture in gamma space, whatever the target holds. The blend doubles the result.
fn modulation(color: vec4f, position: vec3f) -> vec4f {
    let strength = color.a * select(1.0, 1.0 - fog_amount(position), has(FOG));
    let factors = mix(vec3f(1.0), saturate(color.rgb) / material.neutral, strength);
    return vec4f(select(pow(factors, vec3f(2.2)), factors, encodes) / 2.0, 1.0);
}

@fragment
fn surface_fragment(in: Surface) -> @location(0) vec4f {
    let flat_normal = unit(in.normal);
    let texels = surface_texels(in.uv, in.lightmap.w, in.world, flat_normal);
    var base = texels.base;
    var detail = vec4f(0.5);
    if has(TWO_TEXTURE) {
        base *= second_texel(transformed(in.uv, material.second_transform));
    }
    if has(IRIS) {
        let iris = textureSample(second_texture, clamp_sampler, transformed(in.lightmap.xy, material.second_transform), material.frames.y);
        base = vec4f(mix(base.rgb, iris.rgb, max(iris.a, material.iris_covers)), base.a);
    }
    if has(DETAIL) {
        detail = detail_texel(in.uv);
        base = detailed(base, detail);
    }
    let opacity = mix(1.0, base.a, material.texture_opacity);

    var normal = flat_normal;
    var weights = vec3f(1.0 / 3.0);
    if has(BUMP) {
        var bent = texels.bump.xyz * 2.0 - 1.0;
        if has(SSBUMP) {
            weights = texels.bump.xyz * material.ssbump_scale;
            bent = BUMP_BASIS * texels.bump.xyz;
        } else {
            let cosines = saturate(bent * BUMP_BASIS);
            weights = cosines * cosines * select(vec3f(1.0), detail.rgb * 2.0, has(DETAIL) && material.detail_mode == 10u);
            weights /= max(weights.x + weights.y + weights.z, 1e-4);
        }
        bent = mix(bent, vec3f(0.0, 0.0, 1.0), material.base_masks_phong);
        normal = unit(mat3x3f(in.tangent.xyz, cross(flat_normal, in.tangent.xyz) * in.tangent.w, flat_normal) * bent);
    }
    let to_eye = unit(view.eye - in.world);
    let mirrored = reflect(-to_eye, normal);
    let grazing = saturate(1.0 - dot(normal, to_eye));
    let grazing_2 = grazing * grazing;
    let ranges = material.fresnel_ranges;
    let fresnel = ranges.y + (grazing_2 * 2.0 - 1.0) * select(ranges.y - ranges.x, ranges.z - ranges.y, grazing_2 >= 0.5);
    let phong_mask = mix(texels.bump.a, base.a, material.base_masks_phong);

    var light = vec3f(1.0);
    var shine = vec3f(0.0);
    if has(LIGHTMAP | BAKED) {
        light = in.light;
        if has(LIGHTMAP) {
            light = baked_surface(in, weights);
        }
        if has(SHADOWS) {
            var unbumped = light;
            if has(LIGHTMAP) && has(BUMP) {
                unbumped = lightmap_at(in.lightmap.xy);
            }
            light *= baked_share(unbumped, in.world, flat_normal);
        }
        if has(LIGHT_WARP) {
            light *= 2.0 * textureSampleLevel(light_warp_texture, clamp_sampler, vec2f(length(light) / 2.0, 0.0), 0, 0.0).rgb;
        }
    } else if has(LIT) {
        var sunshine = 1.0;
        if has(SHADOWS) {
            sunshine = sun_shadow(in.world, flat_normal);
        }
        // Red is the exponent, green how much highlights take the surface's colour, and alpha masks the rim.
        var control = vec4f(1.0);
        if has(EXPONENT_MAP) {
            control = textureSample(control_texture, texture_sampler, transformed(in.uv, material.base_transform), 0);
        }
        var lit = Lit(in.light, in.sun, vec3f(0.0), vec3f(0.0));
        if has(PER_PIXEL) {
            let exponent = material.phong_exponent + material.exponent_range * control.r;
            lit = model_light(in.slot, in.world, normal, mirrored, exponent, sunshine);
        }
        light = lit.diffuse + lit.sun * sunshine;
        if has(PHONG) {
            let rim = grazing_2 * grazing_2 * mix(1.0, control.a, material.rim_mask) * f32(material.rim_exponent > 0.0);
            shine = max(lit.highlight * phong_mask * fresnel * material.phong_boost, lit.rim * rim);
            shine += ambient_light(in.slot, to_eye) * material.rim_boost * saturate(rim * normal.z);
            shine *= material.phong_tint * mix(vec3f(1.0), base.rgb, control.g * material.albedo_tint);
        }
    }
    if has(LIGHTS) {
        light += dynamic_light(in.world, normal);
    }
    if has(ENVMAP) {
        let glancing = mix(grazing_2 * grazing_2 * grazing, 1.0, material.envmap_head_on);
        shine += reflection(in, mirrored, vec2f(base.a, phong_mask)) * glancing * mix(1.0, fresnel, material.envmap_fresnel);
    }

    var glow = vec3f(base.a * material.glow);
    if has(GLOW_MASK) {
        glow = textureSample(glow_mask_texture, texture_sampler, transformed(in.uv, material.base_transform), 0).rgb;
    }
    var color = tinted(base, in.tint.rgb) * mix(light, material.glow_tint, glow) + shine;
    if has(DETAIL) {
        color += detail_glow(detail.rgb);
    }
    if has(LIGHT_ALONE) {
        color = light;
    }

    clip(in.world);
    if has(ALPHA_TEST) && opacity * material.color.a < material.alpha_reference {
        discard;
    }
    if has(MODULATE) {
        return modulation(vec4f(color, opacity * in.tint.a), in.world);
    }
    if has(FOG) {
        color = fogged(color, in.world);
    }
    return output(vec4f(color, opacity * in.tint.a));
}
