//! The controls that pages are made of. Each takes the keyboard, shows its focus and scrolls into view.

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, Color32, EventFilter, FontId, Frame, Id, Key, Label, Margin, Rect, Response, RichText,
    ScrollArea, Sense, Stroke, StrokeKind, TextEdit, Ui, Vec2, pos2, vec2,
};

use crate::plain;
use crate::theme::*;

const WANTS_FOCUS: &str = "wants focus";
const PADDING: f32 = 14.0;
const FIELD_CHARACTERS: usize = 1000;
const SIDEWAYS: EventFilter = EventFilter {
    horizontal_arrows: true,
    vertical_arrows: false,
    tab: false,
    escape: false,
};

/// Whether Down was pressed on a control. By itself, that would go to whatever is nearest below.
pub fn is_left_downwards(control: &Response) -> bool {
    let filter = EventFilter {
        vertical_arrows: true,
        ..EventFilter::default()
    };
    control
        .ctx
        .memory_mut(|memory| memory.set_focus_lock_filter(control.id, filter));
    control.has_focus() && control.ctx.input(|input| input.key_pressed(Key::ArrowDown))
}

/// Gives the keyboard to the next control that is made.
pub fn focus_next(ui: &Ui) {
    ui.data_mut(|data| data.insert_temp(Id::new(WANTS_FOCUS), ()));
}

fn reveal(ui: &Ui, control: &Response) {
    if ui
        .data_mut(|data| data.remove_temp::<()>(Id::new(WANTS_FOCUS)))
        .is_some()
    {
        control.request_focus();
    }
    let last = Id::new("revealed");
    if control.has_focus() && ui.data(|data| data.get_temp(last)) != Some(control.id) {
        ui.data_mut(|data| data.insert_temp(last, control.id));
        // With its neighbours, so that it shows where the list goes on.
        ui.scroll_to_rect(control.rect.expand2(vec2(0.0, CONTROL_HEIGHT)), None);
        ui.ctx().request_repaint();
    }
}

/// A control's background: its colour at rest, and under the pointer.
pub fn plate(ui: &mut Ui, size: Vec2, sense: Sense, fills: [Color32; 2]) -> Response {
    let (rect, control) = ui.allocate_exact_size(size, sense);
    if ui.is_rect_visible(rect) {
        ui.painter()
            .rect_filled(rect, RADIUS, fills[usize::from(control.hovered())]);
    }
    if control.has_focus() {
        (ui.painter()).rect_stroke(rect, RADIUS, Stroke::new(2.0_f32, TEXT), StrokeKind::Inside);
    }
    reveal(ui, &control);
    control
}

fn labelled(
    ui: &mut Ui,
    text: &str,
    font: FontId,
    color: Color32,
    fills: [Color32; 2],
) -> Response {
    let galley = ui.painter().layout_no_wrap(plain(text), font, color);
    let size = vec2(galley.size().x.round() + 2.0 * PADDING, CONTROL_HEIGHT);
    let control = plate(ui, size, Sense::click(), fills);
    (ui.painter()).galley(control.rect.center() - galley.size() / 2.0, galley, color);
    control
}

pub fn button(ui: &mut Ui, text: &str) -> Response {
    labelled(ui, text, BODY, TEXT, [CONTROL, HOVERED])
}

/// The button that a page is there for.
pub fn primary(ui: &mut Ui, text: &str) -> Response {
    labelled(
        ui,
        text,
        bold(16.0),
        WELL,
        [ACCENT, ACCENT.lerp_to_gamma(TEXT, 0.35)],
    )
}

/// One of a few, such as a tab.
pub fn choice(ui: &mut Ui, text: &str, is_selected: bool) -> Response {
    match is_selected {
        true => labelled(ui, text, BODY, Color32::WHITE, [SELECTED; 2]),
        false => labelled(ui, text, BODY, DIM, [CARD, CONTROL]),
    }
}

/// A background across the page, to be pressed and to be painted on.
pub fn row(ui: &mut Ui, height: f32, is_selected: bool) -> Response {
    let fills = if is_selected {
        [SELECTED; 2]
    } else {
        [CARD, CONTROL]
    };
    plate(
        ui,
        vec2(ui.available_width(), height),
        Sense::click(),
        fills,
    )
}

/// One line at the left of `rect`, cut to fit. The text may be anybody's.
pub fn cell(ui: &Ui, rect: Rect, text: &str, color: Color32) {
    cell_in(ui, rect, text, color, BODY);
}

pub fn cell_in(ui: &Ui, rect: Rect, text: &str, color: Color32, font: FontId) {
    if rect.is_positive() && ui.is_rect_visible(rect) {
        let mut job = LayoutJob::simple_singleline(plain(text), font, color);
        job.wrap = TextWrapping::truncate_at_width(rect.width().max(1.0));
        let galley = ui.painter().layout_job(job);
        (ui.painter()).galley(
            rect.left_center() - Vec2::Y * galley.size().y / 2.0,
            galley,
            color,
        );
    }
}

pub fn field(ui: &mut Ui, text: &mut String, hint: &str, width: f32) -> Response {
    edit(ui, TextEdit::singleline(text).hint_text(hint), width)
}

pub fn secret(ui: &mut Ui, text: &mut String, hint: &str, width: f32) -> Response {
    edit(
        ui,
        TextEdit::singleline(text).hint_text(hint).password(true),
        width,
    )
}

fn edit(ui: &mut Ui, edit: TextEdit<'_>, width: f32) -> Response {
    let edit = edit
        .margin(Margin::symmetric(10, 4))
        .vertical_align(Align::Center);
    // Enter leaves the focus where it is.
    let edit = edit.char_limit(FIELD_CHARACTERS).return_key(None);
    let control = ui.add_sized([width.max(40.0), CONTROL_HEIGHT], edit);
    ui.memory_mut(|memory| memory.set_focus_lock_filter(control.id, SIDEWAYS));
    reveal(ui, &control);
    control
}

/// Whether Enter was pressed in a field.
pub fn entered(field: &Response) -> bool {
    field.has_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// A press asks for the other state.
pub fn switch(ui: &mut Ui, is_on: bool) -> Response {
    let control = plate(
        ui,
        vec2(60.0, CONTROL_HEIGHT),
        Sense::click(),
        [Color32::TRANSPARENT; 2],
    );
    let track = control.rect.shrink2(vec2(8.0, 6.0));
    let off = if control.hovered() { HOVERED } else { CONTROL };
    ui.painter()
        .rect_filled(track, 11.0, if is_on { ACCENT } else { off });
    let x = if is_on {
        track.right() - 11.0
    } else {
        track.left() + 11.0
    };
    (ui.painter()).circle_filled(
        pos2(x, track.center().y),
        8.0,
        if is_on { Color32::WHITE } else { DIM },
    );
    control
}

/// Returns the stop that the player has moved it to. The present value may lie between two.
pub fn slider(ui: &mut Ui, stops: &[f32], value: f32, label: &str) -> Option<f32> {
    const LABEL_WIDTH: f32 = 110.0;
    let size = vec2(ui.available_width().min(420.0), CONTROL_HEIGHT);
    let control = plate(ui, size, Sense::click_and_drag(), [Color32::TRANSPARENT; 2]);
    let (track, text) = control
        .rect
        .split_left_right_at_x(control.rect.right() - LABEL_WIDTH);
    let track = track.shrink2(vec2(PADDING + 2.0, CONTROL_HEIGHT / 2.0 - 2.0));
    let last = stops.len().checked_sub(1)?;
    let at = stops.partition_point(|&stop| stop < value).min(last);
    let knob = track.lerp_inside(vec2(at as f32 / last.max(1) as f32, 0.5));
    ui.painter().rect_filled(track, 2.0, CONTROL);
    ui.painter()
        .rect_filled(track.with_max_x(knob.x), 2.0, ACCENT);
    ui.painter()
        .circle_filled(knob, if control.hovered() { 9.0 } else { 8.0 }, TEXT);
    cell(ui, text, label, TEXT);

    ui.memory_mut(|memory| memory.set_focus_lock_filter(control.id, SIDEWAYS));
    let is_pressed = |key| control.has_focus() && ui.input(|input| input.key_pressed(key));
    let began_on_text = ui
        .input(|input| input.pointer.press_origin())
        .is_none_or(|it| text.contains(it));
    let chosen = match control.interact_pointer_pos() {
        Some(pointer) if !began_on_text => {
            control.request_focus();
            let share = (pointer.x - track.left()) / track.width();
            stops.get(((share * last as f32).round() as usize).min(last))
        }
        _ if is_pressed(Key::ArrowLeft) => stops.iter().rfind(|&&stop| stop < value),
        _ if is_pressed(Key::ArrowRight) => stops.iter().find(|&&stop| stop > value),
        _ if is_pressed(Key::Home) => stops.first(),
        _ if is_pressed(Key::End) => stops.last(),
        _ => None,
    };
    chosen.copied().filter(|&stop| stop != value)
}

pub fn card<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = Frame::new()
        .fill(CARD)
        .corner_radius(RADIUS + 2.0)
        .inner_margin(16.0);
    let wide = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        contents(ui)
    };
    frame.show(ui, wide).inner
}

pub fn paragraph(ui: &mut Ui, text: &str, color: Color32) {
    ui.add(Label::new(RichText::new(plain(text)).color(color)).wrap());
}

pub fn note(ui: &mut Ui, text: &str) {
    ui.add(Label::new(RichText::new(plain(text)).font(SMALL).color(DIM)).wrap());
}

pub fn subheading(ui: &mut Ui, text: &str, color: Color32) {
    ui.add(Label::new(RichText::new(plain(text)).font(bold(18.0)).color(color)).wrap());
}

/// Takes the rest of the page. Page Up and Page Down move it.
pub fn scroll<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let step = 0.8 * ui.available_height();
    let paged = |ui: &mut Ui| {
        let presses = |key| ui.input(|input| input.num_presses(key)) as f32;
        let pages = presses(Key::PageUp) - presses(Key::PageDown);
        if pages != 0.0 {
            ui.scroll_with_delta(Vec2::Y * pages * step);
        }
        contents(ui)
    };
    ScrollArea::vertical()
        .auto_shrink(false)
        .show(ui, paged)
        .inner
}
