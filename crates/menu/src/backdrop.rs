//! What is behind the menu when there is no game: crates on a floor, one of them held by a beam.

use egui::epaint::QuadraticBezierShape;
use egui::{Color32, Mesh, Painter, Pos2, Rect, Shape, Stroke, Vec2, vec2};

use crate::theme::{ACCENT, WELL};

const SKY: Color32 = Color32::from_rgb(24, 46, 82);
const FLOOR_TILES: i8 = 5;
const WOOD: Color32 = Color32::from_rgb(196, 146, 86);
const STEEL: Color32 = Color32::from_rgb(112, 132, 164);
/// From the back to the front.
#[rustfmt::skip]
const CRATES: [([f32; 3], Color32); 9] = [
    ([-3.0, -1.0, 0.0], STEEL), ([-3.0, 0.0, 0.0], WOOD), ([-3.0, 1.0, 0.0], WOOD), 
    ([-3.0, -0.6, 1.0], WOOD), ([-3.0, 0.5, 1.0], STEEL), ([-3.0, 0.0, 2.0], WOOD), ([-1.4, 2.2, 0.0], WOOD), ([2.0, -2.0, 0.0], WOOD),
    ([1.6, 1.4, 0.0], STEEL),
];
const HELD: [f32; 3] = [0.0, -2.0, 2.6];

pub fn sky(painter: &Painter, screen: Rect) {
    let mut mesh = Mesh::default();
    mesh.colored_vertex(screen.left_top(), SKY.lerp_to_gamma(WELL, 0.6));
    mesh.colored_vertex(screen.right_top(), SKY);
    mesh.colored_vertex(screen.left_bottom(), WELL);
    mesh.colored_vertex(screen.right_bottom(), SKY.lerp_to_gamma(WELL, 0.8));
    mesh.add_triangle(0, 1, 2);
    mesh.add_triangle(1, 2, 3);
    painter.add(mesh);
}

pub fn scene(painter: &Painter, area: Rect) {
    let (origin, unit) = (
        area.lerp_inside(vec2(0.5, 0.58)),
        (area.size() / vec2(14.0, 10.5)).min_elem(),
    );
    let place = |[x, y, z]: [f32; 3]| origin + unit * vec2(0.866 * (x - y), 0.5 * (x + y) - z);
    let square = |x: f32, y: f32| {
        [[x, y], [x + 1.0, y], [x + 1.0, y + 1.0], [x, y + 1.0]].map(|[x, y]| place([x, y, 0.0]))
    };
    let tiles = || (-FLOOR_TILES..FLOOR_TILES).map(f32::from);
    for (x, y) in tiles().flat_map(|x| tiles().map(move |y| (x, y))) {
        let nearness = (1.0 - vec2(x + 0.5, y + 0.5).length() / 5.4).max(0.0);
        let strength = if (x + y) % 2.0 == 0.0 { 0.3 } else { 0.17 };
        polygon(
            painter,
            square(x, y),
            ACCENT.gamma_multiply(strength * nearness),
            Stroke::NONE,
        );
    }
    polygon(
        painter,
        square(HELD[0], HELD[1]),
        Color32::from_black_alpha(70),
        Stroke::NONE,
    );
    for (corner, color) in CRATES {
        cube(
            painter,
            place(corner),
            unit,
            color,
            Stroke::new(1.0_f32, color.lerp_to_gamma(WELL, 0.7)),
        );
    }
    cube(
        painter,
        place(HELD),
        unit,
        WOOD,
        Stroke::new(2.0_f32, ACCENT),
    );
    let grip = place([HELD[0] + 1.0, HELD[1] + 0.5, HELD[2] + 0.5]);
    let beam = [
        area.right_bottom() + vec2(20.0, -unit),
        grip + unit * vec2(3.2, 0.4),
        grip,
    ];
    for (width, color) in [
        (16.0, ACCENT.gamma_multiply(0.12)),
        (7.0, ACCENT.gamma_multiply(0.45)),
        (2.0, Color32::WHITE),
    ] {
        let stroke = Stroke::new(width * unit / 64.0, color);
        painter.add(QuadraticBezierShape::from_points_stroke(
            beam,
            false,
            Color32::TRANSPARENT,
            stroke,
        ));
        painter.circle_filled(grip, 0.8 * stroke.width + 2.0, color);
    }
}

/// `corner` is its lowest one at the back.
fn cube(painter: &Painter, corner: Pos2, unit: f32, color: Color32, edge: Stroke) {
    let [x, y, z] = [vec2(0.866, 0.5), vec2(-0.866, 0.5), -Vec2::Y].map(|axis| axis * unit);
    for (start, [along, across], shade) in [(z, [x, y], 0.0), (x, [y, z], 0.3), (y, [x, z], 0.5)] {
        let face = |inset: f32| {
            let (near, far) = (inset, 1.0 - inset);
            [[near, near], [far, near], [far, far], [near, far]]
                .map(|[a, b]| corner + start + along * a + across * b)
        };
        polygon(painter, face(0.0), color.lerp_to_gamma(WELL, shade), edge);
        polygon(
            painter,
            face(0.14),
            color.lerp_to_gamma(WELL, shade + 0.14),
            Stroke::NONE,
        );
    }
}

fn polygon(painter: &Painter, corners: [Pos2; 4], fill: Color32, edge: Stroke) {
    painter.add(Shape::convex_polygon(corners.into(), fill, edge));
}
