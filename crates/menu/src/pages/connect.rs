//! Joins a server by its address. It is also the prompt for a password.

use egui::Ui;
use shm_protocol::join::Cause;
use shm_protocol::menu::Request;

use crate::Context;
use crate::theme::*;
use crate::widgets::*;

const FIELD_WIDTH: f32 = 460.0;

texts! {
    ADDRESS = "Address", "Адрес";
    ADDRESS_HINT = "Name or IP address, and a port if it is not 27015", "Имя или IP-адрес и порт, если он не 27015";
    PASSWORD = "Password", "Пароль";
    PASSWORD_HINT = "If the server has one", "Если он есть у сервера";
    NEEDS_PASSWORD = "This server needs a password.", "Для этого сервера нужен пароль.";
    WRONG_PASSWORD = "The password is missing or wrong.", "Пароль не указан или неверен.";
    JOIN = "Join", "Подключиться";
    RISK = "Public servers need Steam. Joining a VAC-secured server with a third-party client is at your own risk.",
        "Публичным серверам нужен Steam. На серверы под защитой VAC вы заходите со сторонним клиентом на свой риск.";
}

#[derive(Default)]
pub struct Connect {
    address: String,
    password: String,
    is_prompt: bool,
}

impl Connect {
    pub fn prompt(&mut self, address: String) {
        *self = Self {
            address,
            password: String::new(),
            is_prompt: true,
        };
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let width = ui.available_width().min(FIELD_WIDTH);
        paragraph(ui, cx.say(ADDRESS), DIM);
        let address = field(ui, &mut self.address, cx.say(ADDRESS_HINT), width);
        ui.add_space(4.0);
        paragraph(ui, cx.say(PASSWORD), DIM);
        let password = secret(ui, &mut self.password, cx.say(PASSWORD_HINT), width);
        cx.focus_first(if self.is_prompt { &password } else { &address });
        self.is_prompt &= !address.changed();
        ui.add_space(8.0);
        let is_asked =
            primary(ui, cx.say(JOIN)).clicked() || entered(&address) || entered(&password);
        if self.is_prompt {
            let was_refused = cx.facts.ending().is_some_and(|it| {
                it.cause == Some(Cause::Password) && it.address.as_ref() == Some(&self.address)
            });
            paragraph(
                ui,
                cx.say(if was_refused {
                    WRONG_PASSWORD
                } else {
                    NEEDS_PASSWORD
                }),
                WARNING,
            );
        }
        ui.add_space(8.0);
        note(ui, cx.say(RISK));
        match bare(&self.address) {
            "" if is_asked => address.request_focus(),
            address if is_asked => {
                // It must not go to the next server that is typed here.
                let (address, password) = (address.to_owned(), std::mem::take(&mut self.password));
                cx.ask(Request::Connect { address, password });
                self.is_prompt = false;
            }
            _ => {}
        }
    }
}

/// Servers' pages give their address as a command or a link.
fn bare(address: &str) -> &str {
    let address = address.trim();
    let mut prefixes = ["connect ", "steam://connect/"].into_iter();
    let address = prefixes
        .find_map(|it| address.strip_prefix(it))
        .unwrap_or(address);
    address.trim().trim_end_matches('/')
}
