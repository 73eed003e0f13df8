//! Every setting that is a convar, by tab.

use crate::Text;
use Control::*;

pub struct Tab {
    pub title: Text,
    pub settings: &'static [Setting],
}

pub struct Setting {
    pub convar: &'static str,
    pub label: Text,
    pub control: Control,
}

pub enum Control {
    Switch,
    /// On while the value is negative.
    Sign,
    Line,
    Choice(&'static [(&'static str, Text)]),
    /// The least, the greatest and the step.
    Range(f32, f32, f32, Unit),
    Stops(&'static [f32], Unit),
}

#[derive(Clone, Copy)]
pub enum Unit {
    Plain,
    Percent,
    Degrees,
    Megabytes,
    Milliseconds,
    /// Zero is no limit.
    Rate,
}

const fn setting(
    convar: &'static str,
    english: &'static str,
    russian: &'static str,
    control: Control,
) -> Setting {
    Setting {
        convar,
        label: Text(english, russian),
        control,
    }
}

/// Each in its own words, whatever the menu's language.
pub const LANGUAGES: &[(&str, Text)] = &[
    ("en", Text("English", "English")),
    ("ru", Text("Русский", "Русский")),
];
const OFF: Text = Text("Off", "Выкл.");
const VOLUME: Control = Range(0.0, 1.0, 0.05, Unit::Percent);
const SMALL_SIZES: &[f32] = &[64.0, 128.0, 256.0, 512.0, 1024.0, 2048.0, 4000.0];
const MEMORY_SIZES: &[f32] = &[128.0, 256.0, 512.0, 1024.0, 2048.0, 3072.0, 4096.0];
#[rustfmt::skip]
const SIZES: &[f32] = &[256.0, 512.0, 1024.0, 2048.0, 4096.0, 8192.0, 16384.0, 32768.0, 65536.0];
#[rustfmt::skip]
const CACHE_SIZES: &[f32] = &[0.0, 256.0, 512.0, 1024.0, 2048.0, 4096.0, 8192.0, 16384.0, 32768.0, 65536.0, 131_072.0];

pub const KEYS_TAB: usize = 3;
pub const ADDONS_TAB: usize = 6;

#[rustfmt::skip]
pub const TABS: [Tab; 7] = [
    Tab { title: Text("General", "Общие"), settings: &[
        setting("gmod_language", "Language", "Язык", Choice(LANGUAGES)),
        setting("name", "Your name", "Ваше имя", Line),
        setting("menu_scale", "Size of the menu", "Размер меню", Choice(&[
            ("0.8", Text("80%", "80%")), ("1", Text("100%", "100%")), ("1.25", Text("125%", "125%")), ("1.5", Text("150%", "150%")),
        ])),
        setting("crosshair", "Crosshair", "Прицел", Switch),
        setting("hud_fastswitch", "Fast weapon switch", "Быстрая смена оружия", Switch),
        setting("steam_lan", "Join LAN servers without Steam", "Заходить на серверы локальной сети без Steam", Switch),
    ] },
    Tab { title: Text("Display", "Экран"), settings: &[
        setting("mat_fullscreen", "Fullscreen", "Во весь экран", Switch),
        setting("mat_vsync", "Vertical sync", "Вертикальная синхронизация", Switch),
        setting("fps_max", "Frames a second, at most", "Предел кадров в секунду",
            Stops(&[0.0, 30.0, 60.0, 75.0, 90.0, 120.0, 144.0, 165.0, 240.0, 300.0, 360.0, 500.0], Unit::Rate)),
        setting("fov_desired", "Field of view", "Поле зрения", Range(50.0, 120.0, 1.0, Unit::Degrees)),
        setting("viewmodel_fov", "Field of view of the weapon", "Поле зрения оружия", Range(40.0, 100.0, 1.0, Unit::Degrees)),
        setting("r_exposure", "Brightness", "Яркость", Range(0.5, 2.0, 0.05, Unit::Percent)),
        setting("cl_showfps", "Show the frame rate", "Показывать частоту кадров", Switch),
    ] },
    Tab { title: Text("Graphics", "Графика"), settings: &[
        setting("r_preset", "Preset", "Набор настроек", Choice(&[
            ("classic", Text("Classic", "Классика")), ("low", Text("Low", "Низкие")), ("modern", Text("Modern", "Современные")),
        ])),
        setting("r_antialias", "Smooth edges", "Сглаживание", Choice(&[("0", OFF), ("1", Text("SMAA", "SMAA")), ("2", Text("TAA", "TAA"))])),
        setting("r_shadows", "Shadows", "Тени", Choice(&[
            ("0", OFF), ("1", Text("Low", "Низкие")), ("2", Text("Medium", "Средние")), ("3", Text("High", "Высокие")),
        ])),
        setting("r_ssao", "Shade in corners", "Затенение в углах", Range(0.0, 2.0, 0.25, Unit::Percent)),
        setting("r_bloom", "Glow", "Свечение", Range(0.0, 4.0, 0.25, Unit::Percent)),
        setting("r_autoexposure", "Adapt to dark and bright places", "Адаптация к свету и темноте", Switch),
        setting("r_water_reflection", "Water mirrors the world", "Отражение мира в воде", Switch),
        setting("mat_texture_budget_mb", "Video memory for textures", "Видеопамять под текстуры", Stops(SIZES, Unit::Megabytes)),
    ] },
    Tab { title: Text("Controls", "Управление"), settings: &[
        setting("sensitivity", "Mouse sensitivity", "Чувствительность мыши", Range(0.1, 20.0, 0.1, Unit::Plain)),
        setting("m_pitch", "Invert the mouse", "Инверсия мыши", Sign),
    ] },
    Tab { title: Text("Sound", "Звук"), settings: &[
        setting("volume", "Volume", "Громкость", VOLUME),
        setting("snd_musicvolume", "Music", "Музыка", VOLUME),
        setting("voice_enable", "Voice chat", "Голосовой чат", Switch),
        setting("voice_scale", "Other players' voices", "Голоса игроков", VOLUME),
    ] },
    Tab { title: Text("Downloads", "Загрузки"), settings: &[
        setting("cl_allowdownload", "Download what servers offer", "Скачивать файлы с серверов", Switch),
        setting("cl_downloadfilter", "What to download", "Что скачивать", Choice(&[
            ("all", Text("All", "Всё")), ("nosounds", Text("No sounds", "Без звуков")), ("mapsonly", Text("Maps", "Карты")), ("none", Text("Nothing", "Ничего")),
        ])),
        setting("cl_download_file_mb", "The largest file", "Наибольший файл", Stops(SMALL_SIZES, Unit::Megabytes)),
        setting("cl_download_server_mb", "From a server in one visit", "С сервера за один заход", Stops(SIZES, Unit::Megabytes)),
        setting("steam_workshop_limit_mb", "From the Workshop in one visit", "Из Мастерской за один заход", Stops(CACHE_SIZES, Unit::Megabytes)),
        setting("cl_download_cache_mb", "Cache of downloads", "Кэш загрузок", Stops(CACHE_SIZES, Unit::Megabytes)),
        setting("cache_assets_mb", "Cache of models and textures", "Кэш моделей и текстур", Stops(CACHE_SIZES, Unit::Megabytes)),
        setting("cache_lua_mb", "Cache of servers' scripts", "Кэш скриптов серверов", Stops(CACHE_SIZES, Unit::Megabytes)),
        setting("cache_shaders_mb", "Cache of shaders", "Кэш шейдеров", Stops(CACHE_SIZES, Unit::Megabytes)),
        setting("cache_indexes_mb", "Cache of archives", "Кэш архивов", Stops(CACHE_SIZES, Unit::Megabytes)),
    ] },
    Tab { title: Text("Addons", "Аддоны"), settings: &[
        setting("lua_http", "Scripts may use the web", "Скриптам разрешён интернет", Switch),
        setting("lua_http_mb", "The largest answer from the web", "Наибольший ответ из интернета",
            Stops(&[1.0, 4.0, 16.0, 64.0, 256.0, 1024.0], Unit::Megabytes)),
        setting("lua_data_quota_mb", "Disk space for scripts", "Место на диске для скриптов", Stops(SIZES, Unit::Megabytes)),
        setting("lua_memory_limit_mb", "Memory for scripts", "Память для скриптов", Stops(MEMORY_SIZES, Unit::Megabytes)),
        setting("r_script_memory_mb", "Video memory for scripts", "Видеопамять для скриптов", Stops(MEMORY_SIZES, Unit::Megabytes)),
        setting("lua_watchdog_ms", "Stop a script that runs for", "Останавливать скрипт через",
            Stops(&[250.0, 500.0, 1000.0, 2000.0, 5000.0, 10_000.0], Unit::Milliseconds)),
        setting("lua_chip_realms", "Players whose chips run at once", "Игроков с работающими чипами", Range(0.0, 24.0, 1.0, Unit::Plain)),
    ] },
];

impl Control {
    /// The values that a slider stops at.
    pub fn stops(&self) -> Vec<f32> {
        match *self {
            Stops(stops, _) => stops.into(),
            Range(least, greatest, step, _) => {
                let steps = 0..=((greatest - least) / step).round() as u16;
                steps
                    .map(|it| ((least + f32::from(it) * step) * 100.0).round() / 100.0)
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
