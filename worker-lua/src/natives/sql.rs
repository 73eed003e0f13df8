//! The scripts' SQLite database.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Batch, Connection, OpenFlags, Statement};

use super::Library;
use super::tree::{Item, Tree};
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[("engine.query", query)];

const FILE: &str = "cl.db";
const PAGE_BYTES: u64 = 4096;
/// Below the size at which the kernel would kill the worker, for the journal too.
const FILE_LIMIT: u64 = 1 << 30;
const VALUE_LIMIT: i32 = 64 << 20;
const HEAP_LIMIT: u64 = 512 << 20;
const RESULT_LIMIT: usize = 256 << 20;
/// The last realm may take this long to go.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);
/// The pragmas that scripts may give a value. The others decide where and how much is written.
const OPEN_PRAGMAS: &str = "application_id case_sensitive_like defer_foreign_keys foreign_key_check \
    foreign_key_list foreign_keys index_info index_list index_xinfo integrity_check quick_check \
    recursive_triggers table_info table_list table_xinfo user_version";
const EXACT_INTEGERS: u64 = 1 << 53;

/// Opened by the first query.
#[derive(Default)]
pub(crate) struct Database {
    folder: Option<PathBuf>,
    /// With the file whose lock keeps other realms out.
    open: Option<(Connection, Option<File>)>,
}

impl Database {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, open: None }
    }

    fn connection(&mut self, quota: u64) -> rusqlite::Result<&mut Connection> {
        let open = match self.open.take() {
            Some(open) => open,
            None => {
                let stored = self.folder.as_deref().and_then(|folder| {
                    let opened = open_stored(folder, quota).inspect_err(|error| {
                        let file = folder.join(FILE);
                        let file = file.display();
                        tracing::warn!(
                            "{file} is left as it is, and SQL will not be saved: {error}"
                        );
                    });
                    opened.ok()
                });
                match stored {
                    Some((connection, lock)) => (connection, Some(lock)),
                    None => (guarded(Connection::open_in_memory()?, quota)?, None),
                }
            }
        };
        Ok(&mut self.open.insert(open).0)
    }
}

fn open_stored(folder: &Path, quota: u64) -> anyhow::Result<(Connection, File)> {
    let lock = File::open(folder)?;
    let pause = Duration::from_millis(20);
    let mut tries = LOCK_PATIENCE.div_duration_f32(pause) as u32;
    while lock.try_lock().is_err() {
        tries =
            (tries.checked_sub(1)).ok_or_else(|| anyhow::anyhow!("another game has it open"))?;
        runtime::beat();
        std::thread::sleep(pause);
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
    let connection = Connection::open_with_flags_and_vfs(folder.join(FILE), flags, "unix-none")?;
    // A write-ahead log survives a kill without waiting for the disk at each statement.
    connection.execute_batch(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL",
    )?;
    Ok((guarded(connection, quota)?, lock))
}

fn guarded(mut connection: Connection, quota: u64) -> rusqlite::Result<Connection> {
    let pages = quota.min(FILE_LIMIT) / PAGE_BYTES;
    connection.execute_batch(&format!(
        "PRAGMA temp_store = MEMORY; PRAGMA max_page_count = {pages}; \
         PRAGMA hard_heap_limit = {HEAP_LIMIT}"
    ))?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, VALUE_LIMIT)?;
    connection.authorizer(Some(|context: AuthContext<'_>| match context.action {
        // VACUUM attaches a nameless database.
        AuthAction::Attach { filename: "" } => Authorization::Allow,
        AuthAction::Attach { .. } | AuthAction::Unknown { .. } => Authorization::Deny,
        AuthAction::Pragma {
            pragma_name,
            pragma_value: Some(_),
        } if !(OPEN_PRAGMAS.split(' ')).any(|it| it.eq_ignore_ascii_case(pragma_name)) => {
            Authorization::Ignore
        }
        _ => Authorization::Allow,
    }))?;
    Ok(connection)
}

/// A script's own `sql.Query` gets text alone, as SQLite would write each value.
fn item(value: ValueRef<'_>, is_typed: bool, connection: &Connection) -> rusqlite::Result<Item> {
    let text = |text: String| Item::Text(text.into_bytes());
    Ok(match value {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Item::Text(bytes.to_vec()),
        ValueRef::Null if is_typed => Item::Nil,
        ValueRef::Null => text("NULL".to_owned()),
        ValueRef::Integer(whole) if is_typed && whole.unsigned_abs() < EXACT_INTEGERS => {
            Item::Number(whole as f64)
        }
        ValueRef::Integer(whole) => text(whole.to_string()),
        ValueRef::Real(real) if is_typed => Item::Number(real),
        ValueRef::Real(real) => {
            text(connection.query_row("SELECT CAST(? AS TEXT)", [real], |row| row.get(0))?)
        }
    })
}

fn run(
    statement: &mut Statement<'_>,
    is_typed: bool,
    connection: &Connection,
    rows: &mut Tree,
) -> anyhow::Result<()> {
    let names = Vec::from_iter(statement.column_names().map(String::from));
    let mut cursor = statement.raw_query();
    while let Some(row) = cursor.next()? {
        rows.open_next();
        for (column, name) in names.iter().enumerate() {
            let value = item(row.get_ref(column)?, is_typed, connection)?;
            rows.set(name, value);
        }
        rows.close();
        anyhow::ensure!(rows.bytes() <= RESULT_LIMIT, "the result is too large");
    }
    Ok(())
}

/// `(text, is typed, then for each parameter its type's name and its value)`: returns the message
/// of an error, or else leaves the rows as the tree.
fn query(call: &mut Call<'_>) -> Outcome {
    let (text, is_typed) = (String::from_utf8_lossy(call.bytes(1)?), call.is_true(2));
    let parameters = (3..call.argument_count()).step_by(2).map(|at| {
        Ok(match call.bytes(at)? {
            b"string" => match call.bytes(at + 1)? {
                bytes if bytes.contains(&0) => ValueRef::Blob(bytes),
                bytes => ValueRef::Text(bytes),
            },
            b"boolean" => ValueRef::Integer(call.is_true(at + 1).into()),
            b"number" => match call.number(at + 1)? {
                whole if whole as i64 as f64 == whole => ValueRef::Integer(whole as i64),
                real => ValueRef::Real(real),
            },
            _ => ValueRef::Null,
        })
    });
    let parameters = parameters.collect::<Outcome<Vec<_>>>()?;
    let convars = &call.game.convars;
    let patience = Duration::from_secs_f32(convars.number("lua_load_watchdog_ms") / 1000.0);
    let quota = (convars.number("lua_data_quota_mb") as u64) << 20;
    let deadline = runtime::thread_cpu_time() + patience;
    let mut rows = Tree::default();
    let mut ask = || {
        let connection = call.host.database.connection(quota)?;
        let is_late = move || {
            runtime::beat();
            runtime::thread_cpu_time() > deadline
        };
        connection.progress_handler(20_000, Some(is_late))?;
        let connection = &*connection;
        let mut statements = Batch::new(connection, text.split('\0').next().unwrap_or_default());
        while let Some(mut statement) = statements.next()? {
            let (wanted, given) = (statement.parameter_count(), parameters.len());
            anyhow::ensure!(
                !is_typed || wanted == given,
                "incorrect number of parameters provided"
            );
            for (place, parameter) in (1_usize..).zip(&parameters) {
                statement.raw_bind_parameter(place, parameter)?;
            }
            run(&mut statement, is_typed, connection, &mut rows)?;
            if is_typed {
                break;
            }
        }
        Ok(())
    };
    match ask() {
        Ok(()) => call.host.tree = rows,
        Err(error) => call.push_text(&match error.downcast_ref() {
            Some(rusqlite::Error::SqlInputError { msg, .. }) => msg.clone(),
            _ => error.to_string(),
        })?,
    }
    Ok(())
}
