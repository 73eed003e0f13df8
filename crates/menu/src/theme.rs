//! Colours, fonts and spacing.

use egui::style::{ScrollAnimation, ScrollStyle};
use egui::{Color32, FontData, FontDefinitions, FontFamily, FontId, Stroke, TextStyle, vec2};

pub const TEXT: Color32 = Color32::from_rgb(225, 229, 235);
pub const DIM: Color32 = Color32::from_rgb(150, 160, 178);
pub const ACCENT: Color32 = Color32::from_rgb(90, 170, 255);
pub const GOOD: Color32 = Color32::from_rgb(110, 200, 140);
pub const WARNING: Color32 = Color32::from_rgb(255, 204, 92);
pub const BAD: Color32 = Color32::from_rgb(255, 120, 110);
/// From the darkest surface to the lightest.
pub const WELL: Color32 = Color32::from_rgb(12, 15, 21);
pub const PANEL: Color32 = Color32::from_rgb(20, 24, 32);
pub const CARD: Color32 = Color32::from_rgb(30, 36, 48);
pub const CONTROL: Color32 = Color32::from_rgb(46, 54, 71);
pub const HOVERED: Color32 = Color32::from_rgb(62, 73, 95);
pub const SELECTED: Color32 = Color32::from_rgb(36, 76, 124);

pub const RADIUS: f32 = 6.0;
pub const CONTROL_HEIGHT: f32 = 34.0;
pub const BODY: FontId = FontId::proportional(16.0);
pub const SMALL: FontId = FontId::proportional(14.0);

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub(crate) fn install(egui: &egui::Context) {
    let mut fonts = FontDefinitions::empty();
    for (name, family, file) in [
        (
            "sans",
            FontFamily::Proportional,
            dejavu::sans_condensed::regular(),
        ),
        ("bold", bold(0.0).family, dejavu::sans_condensed::bold()),
        ("mono", FontFamily::Monospace, dejavu::sans_mono::regular()),
    ] {
        fonts
            .font_data
            .insert(name.into(), FontData::from_static(file).into());
        fonts.families.insert(family, vec![name.into()]);
    }
    egui.set_fonts(fonts);
    egui.set_theme(egui::Theme::Dark);
    egui.options_mut(|options| options.zoom_with_keyboard = false);
    egui.style_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Body, BODY),
            (TextStyle::Button, BODY),
            (TextStyle::Small, SMALL),
            (TextStyle::Heading, bold(26.0)),
        ]);
        // A menu that nobody touches draws no frames.
        (style.animation_time, style.scroll_animation) = (0.0, ScrollAnimation::none());
        style.visuals.text_cursor.blink = false;
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(8.0, 8.0);
        style.spacing.interact_size.y = CONTROL_HEIGHT;
        style.spacing.scroll = ScrollStyle::solid();
        let visuals = &mut style.visuals;
        (visuals.extreme_bg_color, visuals.window_fill) = (WELL, CARD);
        visuals.weak_text_color = Some(DIM.gamma_multiply(0.8));
        visuals.text_cursor.stroke = Stroke::new(2.0_f32, ACCENT);
        (visuals.selection.bg_fill, visuals.selection.stroke) =
            (SELECTED, Stroke::new(2.0_f32, TEXT));
        let widgets = &mut visuals.widgets;
        for (look, fill) in [
            (&mut widgets.noninteractive, CONTROL),
            (&mut widgets.inactive, HOVERED),
            (&mut widgets.hovered, DIM),
            (&mut widgets.active, DIM),
        ] {
            (look.bg_fill, look.bg_stroke) = (fill, Stroke::new(1.0_f32, fill));
            (look.fg_stroke.color, look.corner_radius, look.expansion) = (TEXT, RADIUS.into(), 0.0);
        }
    });
}
