//! Sentences that other processes make in English, for the log too, and their translations.
//!
//! One that is not listed, such as a server's own, is shown as it came.

use std::fmt::Display;

use crate::{Language, Text, plain};

/// The first that fits is taken. A place from `{5}` on holds a sentence that is translated too; the
/// others hold a name or a figure.
#[rustfmt::skip]
pub const TEXTS: &[Text] = &[
    // The window's own.
    Text("Cancel (Esc)", "Отмена (Esc)"),
    Text("Waiting for the game…", "Ожидание игры…"),
    Text("Loading…", "Загрузка…"),
    Text("Loading {0}…", "Загрузка {0}…"),
    Text("Source RS. Press ~ for the console.", "Source RS. Консоль открывается клавишей ~."),
    Text("↓ Page Down for newer lines", "↓ Новые строки: Page Down"),
    Text("If something is missing now, rejoin: Esc, Workers, Rejoin.",
        "Если что-то пропало, зайдите снова: Esc, «Процессы», «Перезайти»."),
    // The end of a connection.
    Text("The server has not answered for {0} seconds. Check the address and port, and that the server is running.",
        "Сервер не отвечает {0} с. Проверьте адрес, порт и то, что сервер запущен."),
    Text("The server has not answered for {0} seconds.", "Сервер не отвечает {0} с."),
    Text("The server refused: {5}", "Сервер отказал: {5}"),
    Text("The server disconnected: {0}", "Сервер разорвал соединение: {0}"),
    Text("This server needs Steam: {5}.", "Этому серверу нужен Steam: {5}."),
    Text("{0} is missing; scripts/play builds it", "нет файла {0}; его собирает scripts/play"),
    Text("Steam is not running", "Steam не запущен"),
    Text("the password is wrong. Set it with `password`.", "неверный пароль."),
    Text("it is full.", "нет свободных мест."),
    Text("you are banned from it.", "вы на нём забанены."),
    Text("it admits only players on its own network.", "он пускает только игроков из своей сети."),
    Text("it wants a valid Steam ticket. Start Steam, with an account that owns Garry's Mod.",
        "нужен билет Steam. Запустите Steam с аккаунтом, на котором есть Garry's Mod."),
    Text("it cannot reach Steam to check your ticket. Try again later.", "он не может связаться со Steam. Повторите позже."),
    Text("cannot reach {0}: {1}", "нет связи с {0}: {1}"),
    Text("cannot replay the file: {0}", "не удаётся воспроизвести файл: {0}"),
    // The server browser.
    Text("The internet list needs Steam: {5}", "Для списка серверов в интернете нужен Steam: {5}"),
    Text("Steam lists no servers", "Steam не выдал ни одного сервера"),
    Text("Steam stopped listing servers", "Steam перестал выдавать серверы"),
    Text("The network cannot be searched: {0}", "Не удаётся опросить сеть: {0}"),
    // Deaths and deeds.
    Text("crashed with {0}", "аварийное завершение, {0}"),
    Text("exited with status {0}", "выход с кодом {0}"),
    Text("made the forbidden system call {0}", "запрещённый системный вызов {0}"),
    Text("missed heartbeat", "зависание"),
    Text("missed heartbeat while idle", "зависание в простое"),
    Text("missed heartbeat while stopped", "приостановка извне"),
    Text("killed by {0}", "завершение сигналом {0}"),
    Text("restarted by the player", "перезапуск игроком"),
    Text("the graphics device was lost", "потеря видеоустройства"),
    Text("ran for more than {0} ms at {1}", "работал дольше {0} мс в {1}"),
    Text("ran for more than {0} ms", "работал дольше {0} мс"),
    Text("used up the {0} MiB of lua_memory_limit_mb", "занял все {0} МиБ памяти скриптов"),
    Text("went over its budget ({0})", "превысил свой лимит ({0})"),
    // The loading screen.
    Text("Joining {0}", "Подключение к {0}"),
    Text("Connecting", "Соединение"),
    Text("Map", "Карта"),
    Text("Map content", "Файлы карты"),
    Text("Workshop", "Мастерская"),
    Text("Spawning", "Вход в игру"),
    Text("Downloading", "Загрузка"),
    Text("done", "готово"),
    Text("starting", "запуск"),
    Text("loading the map and the scripts", "загрузка карты и скриптов"),
    Text("asking for the server's version", "запрос версии сервера"),
    Text("asking for a challenge", "запрос кода проверки"),
    Text("waiting for a Steam ticket", "ожидание билета Steam"),
    Text("asking to connect", "запрос на подключение"),
    Text("waiting for the server's description", "ожидание описания сервера"),
    Text("waiting for the map", "ожидание карты"),
    Text("waiting for the classes", "ожидание классов"),
    Text("receiving Lua files, {0} of {1}", "получение файлов Lua: {0} из {1}"),
    Text("waiting for a place in the world", "ожидание места в мире"),
    Text("waiting for the first snapshot", "ожидание первого снимка мира"),
    Text("waiting for the next map", "ожидание следующей карты"),
    Text("{0}: ready", "{0}: готова"),
    Text("{0}: not to be had", "{0}: недоступна"),
    Text("{0}: unpacking", "{0}: распаковка"),
    Text("{0}: checking", "{0}: проверка"),
    Text("{0}: waiting for the Workshop", "{0}: ожидание Мастерской"),
    Text("{0}: {5}B of {6}B", "{0}: {5}Б из {6}Б"),
    Text("{0} of {1} files", "файлов: {0} из {1}"),
    Text("{0} of {1} files, {5}B", "файлов: {0} из {1}, {5}Б"),
    Text("{0} of {1} items, {5}B", "аддонов: {0} из {1}, {5}Б"),
    Text("{0} of {1} files, {5}B, {2} failed", "файлов: {0} из {1}, {5}Б, ошибок: {2}"),
    Text("{0} of {1} items, {5}B, {2} failed", "аддонов: {0} из {1}, {5}Б, ошибок: {2}"),
    Text("{0} left, {5}B/s", "осталось {0}, {5}Б/с"),
    Text("{5}B at {6}B/s  {0}", "{5}Б, {6}Б/с  {0}"),
    Text("{0} k", "{0} к"),
    Text("{0} M", "{0} М"),
    Text("{0} G", "{0} Г"),
];
const FIRST_NESTED: usize = 5;

impl Language {
    /// Also makes it [`plain`].
    pub fn relay(self, english: &str) -> String {
        self.translate(&plain(english), true)
    }

    fn translate(self, english: &str, may_nest: bool) -> String {
        let mut known = TEXTS.iter().filter(|_| self != Self::English);
        let Some((text, places)) = known.find_map(|text| Some((*text, fit(text.0, english)?)))
        else {
            return english.to_owned();
        };
        let values = places.iter().enumerate().map(|(number, &value)| {
            match may_nest && number >= FIRST_NESTED {
                true => self.translate(value, false),
                false => value.to_owned(),
            }
        });
        let values = Vec::from_iter(values);
        self.fill(
            text,
            &Vec::from_iter(values.iter().map(|it| it as &dyn Display)),
        )
    }
}

/// What stands in each of the pattern's places.
fn fit<'a>(pattern: &str, text: &'a str) -> Option<[&'a str; 10]> {
    let mut parts = pattern.split('{').peekable();
    let (mut rest, mut places) = (text.strip_prefix(parts.next()?)?, [""; 10]);
    while let Some(part) = parts.next() {
        let (number, after) = part.split_once('}')?;
        let place = places.get_mut(number.parse::<usize>().ok()?)?;
        (*place, rest) = match parts.peek() {
            Some(_) => rest.split_once(after)?,
            None => (rest.strip_suffix(after)?, ""),
        };
    }
    rest.is_empty().then_some(places)
}
