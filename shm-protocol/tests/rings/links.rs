//! Keyframes, doorbells and breadcrumbs.

use std::time::Duration;

use nix::poll::{PollFd, PollFlags, poll};
use shm_protocol::control::PrincipalId;
use shm_protocol::link::{KEYFRAME_INTERVAL, Link};
use shm_protocol::status::StatusPage;

use crate::{link, segment};

fn has_rung<T>(link: &Link<T, T>) -> bool
where
    T: serde::Serialize + serde::de::DeserializeOwned,
{
    poll(
        &mut [PollFd::new(link.doorbell().unwrap(), PollFlags::POLLIN)],
        0u8,
    )
    .unwrap()
        == 1
}

#[test]
fn the_reader_is_woken_once_for_a_batch() {
    let (mut writer, mut reader, _file) = link::<u32>();
    (0..3).for_each(|number| writer.send(&number).unwrap());
    assert!(!has_rung(&reader));
    writer.flush().unwrap();
    assert!(has_rung(&reader));

    let mut received = Vec::new();
    reader.receive(&mut received).unwrap();
    writer.flush().unwrap();
    assert_eq!(
        (received, writer.unread(), has_rung(&reader)),
        (vec![0, 1, 2], Ok(0), false)
    );

    drop(writer);
    reader.receive(&mut Vec::new()).unwrap();
    assert!(
        reader.doorbell().is_none(),
        "a closed doorbell would make the reader spin"
    );
}

#[test]
fn a_reader_that_polls_is_not_woken_until_it_stops() {
    let (mut writer, mut reader, _file) = link::<u32>();
    for (polls, has_stopped) in [(true, false), (false, true), (false, false)] {
        assert_eq!(reader.set_polling(polls), has_stopped);
        writer
            .send_encoded(&shm_protocol::link::Encoded::new(&7))
            .unwrap();
        writer.flush().unwrap();
        assert_eq!(has_rung(&reader), !polls);
        let mut received = Vec::new();
        reader.receive(&mut received).unwrap();
        assert_eq!(received, [7]);
    }
}

#[test]
fn keyframes_come_first_then_on_request_at_a_limited_rate() {
    let (mut writer, mut reader, _file) = link::<Vec<u8>>();
    assert!(writer.keyframe_due(Duration::ZERO));
    assert!(!writer.keyframe_due(KEYFRAME_INTERVAL / 2));

    (0..100).for_each(|_| reader.request_keyframe());
    assert!(!writer.keyframe_due(KEYFRAME_INTERVAL / 2));
    assert!(writer.keyframe_due(KEYFRAME_INTERVAL));
    assert!(
        !writer.keyframe_due(KEYFRAME_INTERVAL * 5),
        "one keyframe answers all requests"
    );

    // A keyframe of many ringfuls must be out before the next begins.
    let keyframe = vec![9; 2_400_000];
    writer.send(&keyframe).unwrap();
    reader.request_keyframe();
    assert!(!writer.keyframe_due(KEYFRAME_INTERVAL * 6));
    let mut received = Vec::new();
    for _ in 0..5 {
        reader.receive(&mut received).unwrap();
        writer.flush().unwrap();
    }
    assert_eq!(received, [keyframe]);
    assert!(writer.keyframe_due(KEYFRAME_INTERVAL * 6));
}

#[test]
fn blame_needs_one_suspect_or_the_thread_that_panicked() {
    let page = StatusPage::map(&segment(StatusPage::LENGTH)).unwrap();
    let (first, second) = (PrincipalId::new(1), PrincipalId::new(2));
    assert_eq!(page.suspect(), None);
    page.swap_breadcrumb(0, first);
    assert_eq!(page.suspect(), first);
    page.swap_breadcrumb(3, second);
    assert_eq!(page.suspect(), None);
    page.mark_panicked(3);
    assert_eq!(page.suspect(), second);
}
