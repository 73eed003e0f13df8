use std::fs::{self, File, FileTimes};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::*;

const KIND: Kind = Kind {
    name: "test",
    version: 1,
};

fn key(number: u8) -> Key {
    Key::new(KIND, [[number]])
}

fn file_of(folder: &Path, key: &Key) -> PathBuf {
    folder.join(entry::FOLDER).join(hex(key.as_ref()))
}

#[test]
fn a_key_depends_on_the_kind_its_version_and_where_sources_end() {
    let keys = [
        Key::new(KIND, ["ab", "c"]),
        Key::new(KIND, ["a", "bc"]),
        Key::new(KIND, ["ab", "c", ""]),
        Key::new(Kind { version: 2, ..KIND }, ["ab", "c"]),
        Key::new(Kind { name: "x", ..KIND }, ["ab", "c"]),
    ];
    assert_eq!(std::collections::HashSet::from(keys).len(), keys.len());
    assert_eq!(hex(&[0x0f, 0xa0]), "0fa0");
}

#[test]
fn any_damage_is_a_miss_and_the_entry_can_be_written_again() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, parts) = (
        Cache::open(folder.path(), 1 << 20),
        [&b"one"[..], b"", b"3"],
    );
    cache.put(&key(0), parts);
    let file = file_of(folder.path(), &key(0));
    let sound = fs::read(&file).unwrap();
    let flipped = |at: usize| {
        let mut bytes = sound.clone();
        bytes[at] ^= 0x80;
        bytes
    };
    let cut = (0..sound.len()).map(|length| sound[..length].to_vec());
    let longer = [sound.clone(), vec![0]].concat();
    for damaged in cut.chain((0..sound.len()).map(flipped)).chain([longer]) {
        fs::write(&file, &damaged).unwrap();
        assert_eq!(cache.get::<3>(&key(0)), None, "{damaged:?}");
    }
    cache.put(&key(0), parts);
    assert_eq!(cache.get(&key(0)), Some(parts.map(Vec::from)));
    assert_eq!(cache.get::<2>(&key(0)), None);
    fs::rename(file, file_of(folder.path(), &key(1))).unwrap();
    assert_eq!(cache.get::<3>(&key(1)), None, "another key's entry");
}

#[test]
fn those_unused_for_longest_make_room() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::open(folder.path(), 8 * 4096);
    let day = |number: u8| SystemTime::UNIX_EPOCH + Duration::from_secs(86400) * number.into();
    for number in 0..9 {
        cache.put(&key(number), [b"entry"]);
        let read = day(if number == 0 { 20 } else { number });
        let times = FileTimes::new().set_modified(day(number));
        let file = File::open(file_of(folder.path(), &key(number))).unwrap();
        file.set_times(times.set_accessed(read)).unwrap();
    }
    let kept = (0..9).filter(|&it| cache.get::<1>(&key(it)).is_some());
    assert_eq!(Vec::from_iter(kept), [0, 4, 5, 6, 7, 8]);
    cache.put(&key(9), [&[0; 5 * 4096]]);
    assert_eq!(trim(folder.path(), u64::MAX), 6 * 4096, "it is too large");
    assert_eq!(trim_beside(folder.path(), "v1", 0), 0);
    assert!(cache.get::<1>(&key(8)).is_some());
    cache.set_limit(0);
    assert_eq!(cache.get::<1>(&key(8)), None);
}

#[test]
fn a_reader_never_sees_half_of_a_write() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Cache::open(folder.path(), 1 << 30);
    open().put(&key(0), [&[0; 1 << 16]]);
    std::thread::scope(|scope| {
        for fill in 1..3 {
            scope.spawn(move || (0..20).for_each(|_| open().put(&key(0), [&[fill; 1 << 16]])));
        }
        (0..100).for_each(|_| assert!(open().get::<1>(&key(0)).is_some()));
    });
    assert_eq!(folder.path().join("v1").read_dir().unwrap().count(), 1);
}

#[test]
fn a_folder_that_goes_or_cannot_be_made_only_loses_entries() {
    let folder = tempfile::tempdir().unwrap();
    let (path, cache) = (
        folder.path().join("v1"),
        Cache::open(folder.path(), 1 << 20),
    );
    cache.put(&key(0), [b"entry"]);
    fs::remove_dir_all(&path).unwrap();
    fs::write(&path, "").unwrap();
    cache.put(&key(0), [b"entry"]);
    assert_eq!(cache.get::<1>(&key(0)), None);
    fs::remove_file(&path).unwrap();
    cache.put(&key(0), [b"entry"]);
    assert!(cache.get::<1>(&key(0)).is_some());
    assert_eq!(cache.hits_and_misses(), [1, 1]);
}
