//! The server browser.

use egui::Ui;
use shm_protocol::menu::Page;

use crate::Context;
use crate::widgets::button;

texts! {
    BY_ADDRESS = "Join by address", "Подключиться по адресу";
}

#[derive(Default)]
pub struct Servers {}

impl Servers {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let by_address = button(ui, cx.say(BY_ADDRESS));
        cx.focus_first(&by_address);
        if by_address.clicked() {
            cx.go(Page::Connect);
        }
    }
}
