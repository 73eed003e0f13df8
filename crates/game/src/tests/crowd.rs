//! What a crowd of props costs, in counts, and what those that nobody sees still do.

use collision::mask;

use super::*;

const FIRST: u16 = 10;
const COUNT: u16 = 100;
/// Units a tick.
const SPEED: f32 = 4.0;

/// Half of it is ahead of the player, and the other half behind.
struct Crowd {
    session: Session,
    ticks: f32,
    /// What net has been told last of each.
    slow: [bool; COUNT as usize],
}

fn start_of(number: u16) -> Vec3 {
    let x = if number < COUNT / 2 { 700.0 } else { -700.0 };
    Vec3::new(x, -300.0, 20.0 + 5.0 * f32::from(number % 50))
}

impl Crowd {
    fn new() -> Self {
        let mut session = Session::joined();
        let [_, FromNet::Classes(mut classes), _] = level_start(1) else {
            unreachable!()
        };
        let names = [
            "m_vecOrigin",
            "m_nModelIndex",
            "m_nSolidType",
            "m_vecMins",
            "m_vecMaxs",
        ];
        classes.push(class(
            &names
                .map(|it| format!("BaseEntity.{it}"))
                .each_ref()
                .map(String::as_str),
        ));
        session.receive(FromNet::Classes(classes));
        let entering = (0..COUNT).map(|number| {
            let [at, least, most] =
                [start_of(number), Vec3::splat(-2.0), Vec3::splat(2.0)].map(Scalar::Vector);
            enter(
                FIRST + number,
                ROPE_CLASS + 1,
                numbered([at, Scalar::Int(2), Scalar::Int(2), least, most]),
            )
        });
        session.step(entering.collect());
        let mut crowd = Self {
            session,
            ticks: 0.0,
            slow: [false; _],
        };
        crowd.slide(30);
        crowd
    }

    /// Returns how often those ahead, and those behind, were sent to the renderer.
    fn slide(&mut self, ticks: u32) -> [u32; 2] {
        let mut placed = [0; 2];
        for _ in 0..ticks {
            self.ticks += 1.0;
            let moves = (0..COUNT).map(|number| EntityChange::Update {
                index: FIRST + number,
                props: numbered([Scalar::Vector(
                    start_of(number) + Vec3::Y * SPEED * self.ticks,
                )]),
            });
            for (id, _) in instances(&self.session.step(moves.collect())).0 {
                placed[usize::from(id.0 as u16 - FIRST >= COUNT / 2)] += 1;
            }
            for (index, is_slow) in self.session.slowed.drain(..) {
                self.slow[usize::from(index - FIRST)] = is_slow;
            }
        }
        placed
    }

    fn shown(&self, number: u16) -> Vec3 {
        let all = self.session.game.entities().unwrap();
        all.at((FIRST + number).into()).unwrap().pose().origin
    }
}

#[test]
fn the_unseen_are_placed_ten_times_a_second_and_all_once_they_rest() {
    let mut crowd = Crowd::new();
    // 0.6 seconds.
    assert_eq!(crowd.slide(40), [50 * 40, 50 * 6]);
    assert_eq!(crowd.slow.map(usize::from).iter().sum::<usize>(), 50);
    assert!(crowd.slow[50] && !crowd.slow[0]);

    crowd.session.game.aim(Vec3::Y * 180.0, false);
    crowd.slide(12);
    assert_eq!(crowd.slide(20), [50 * 3, 50 * 20]);
    assert!(crowd.slow[0] && !crowd.slow[50]);

    crowd.session.run(30);
    assert!((0..COUNT).all(|it| crowd.shown(it) == start_of(it) + Vec3::Y * SPEED * crowd.ticks));
    assert!(matches!(
        crowd.session.step(Vec::new())[..],
        [ToRender::Frame(_)]
    ));
    assert_eq!(crowd.session.game.entities().unwrap().awake(), 0);
}

#[test]
fn what_is_seen_in_the_3d_sky_is_placed_in_every_frame() {
    use crate::entities::Prop;
    let mut crowd = Crowd::new();
    let own = crowd.session.game.local_player().unwrap();
    let all = crowd.session.game.entities_mut().unwrap();
    all.set(
        own,
        Prop::named("m_skybox3d.origin"),
        Vec3::new(-1200.0, -150.0, 150.0),
    );
    all.set(own, Prop::named("m_skybox3d.scale"), 16_u32);
    crowd.slide(12);
    assert_eq!(crowd.slide(20), [50 * 20; 2]);
}

#[test]
fn without_interest_all_are_placed_in_every_frame() {
    let mut crowd = Crowd::new();
    let mut convar = crowd
        .session
        .game
        .convars
        .get("r_interest")
        .unwrap()
        .clone();
    convar.value = "0".into();
    crowd.session.game.convars.set(convar);
    crowd.slide(2);
    assert_eq!(crowd.slide(20), [50 * 20; 2]);
    assert_eq!(crowd.slow, [false; COUNT as usize]);
}

#[test]
fn the_unseen_still_collide_and_sound_and_are_exact_for_scripts() {
    let (mut crowd, index) = (Crowd::new(), FIRST + 50);
    let handle = crowd.session.game.entity_at(index.into()).unwrap();
    for _ in 0..8 {
        crowd.slide(1);
        let (at, game) = (crowd.shown(50), &mut crowd.session.game);
        let hit = game.trace(
            at.with_x(-600.0),
            at,
            Bounds::POINT,
            mask::PLAYER_SOLID,
            None,
        );
        assert_eq!(hit.entity, Some(handle));
        // The player's own moves meet it where the last snapshot has it.
        let latest = &game.level.as_ref().unwrap().obstacles.latest;
        assert_eq!(
            latest.get(index).unwrap().origin.y,
            -300.0 + SPEED * crowd.ticks
        );
    }
    for _ in 0..8 {
        crowd.slide(1);
        crowd.session.game.entities_mut().unwrap().attend_to(handle);
        assert_eq!(crowd.shown(50).y, crowd.shown(0).y);
    }
    assert!(!crowd.slow[50] && crowd.slow[51]);

    let (at, game) = (crowd.shown(51), &mut crowd.session.game);
    game.outbox.audio.clear();
    game.emit_sound("hum.wav", game.entity_at(usize::from(index) + 1), at);
    assert!(
        game.outbox
            .audio
            .iter()
            .any(|it| matches!(it, ToAudio::Play(it) if it.origin == Some(at)))
    );
}
