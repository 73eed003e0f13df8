//! Cuts a program down to the code that one variant runs. A driver would do the same for every
//! pipeline, but much more slowly, and often before it looks in its cache.

use wgpu::naga::compact::{KeepUnused, compact};
use wgpu::naga::{Arena, Block, Expression, Literal, Statement, front::wgsl};

use super::programs::Shader;

/// Source that does not parse is passed on, for the device to report.
pub fn source(shader: Shader, encodes: bool) -> wgpu::ShaderSource<'static> {
    let program = shader.program;
    let text = format!(
        "const features = {}u;\nconst encodes = {encodes};\n{}",
        shader.features.bits(),
        expand_has(&program.text())
    );
    let Ok(mut module) = wgsl::parse_str(&text) else {
        return wgpu::ShaderSource::Wgsl(text.into());
    };
    (module.entry_points).retain(|it| [program.vertex, program.fragment].contains(&&*it.name));
    let entries = module.entry_points.iter_mut().map(|it| &mut it.function);
    for function in entries.chain(module.functions.iter_mut().map(|it| it.1)) {
        prune(&mut function.body, &function.expressions);
        function.named_expressions.clear();
    }
    compact(&mut module, KeepUnused::No);
    wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module))
}

/// Makes each `has(…)` a constant expression, which no call of a WGSL function is.
fn expand_has(text: &str) -> String {
    let mut pieces = text.split("has(");
    let mut expanded = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        expanded += "((features & (";
        expanded += &piece.replacen(')', ")) != 0u)", 1);
    }
    expanded
}

/// Replaces each branch on a constant with the side that is taken. One on `&&` or `||` is left to the driver.
fn prune(block: &mut Block, expressions: &Arena<Expression>) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        let inner = |it: &mut Block| prune(it, expressions);
        match &mut statement {
            Statement::Block(body) => inner(body),
            Statement::If { accept, reject, .. } => [accept, reject].into_iter().for_each(inner),
            Statement::Loop { body, .. } => inner(body),
            Statement::Switch { cases, .. } => cases.iter_mut().for_each(|it| inner(&mut it.body)),
            _ => {}
        }
        match statement {
            Statement::If {
                condition,
                accept,
                reject,
            } if let Expression::Literal(Literal::Bool(holds)) = expressions[condition] => {
                block.extend_block(if holds { accept } else { reject });
            }
            other => block.push(other, span),
        }
        if matches!(block.last(), Some(Statement::Return { .. })) {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::programs::{Features, SURFACE};

    #[test]
    fn a_variant_keeps_only_the_functions_and_textures_that_it_uses() {
        let has = |features, name: &str| {
            let program = &SURFACE;
            let wgpu::ShaderSource::Naga(module) = source(Shader { program, features }, false)
            else {
                panic!("it does not parse");
            };
            let functions = module.functions.iter().map(|it| &it.1.name);
            let mut names = functions.chain(module.global_variables.iter().map(|it| &it.1.name));
            names.any(|it| it.as_deref() == Some(name))
        };
        for (features, name) in [
            (Features::DETAIL, "detail_texture"),
            (Features::LIGHTMAP, "baked_surface"),
            (Features::LIT, "model_light"),
            (Features::LIGHTS, "dynamic_light"),
        ] {
            assert!(has(features, name) && !has(Features::FOG, name), "{name}");
        }
    }
}
