//! The tree's rules, apart from any script.

use super::*;

fn screen() -> Tree {
    let mut tree = Tree::default();
    tree.resize(PanelId::WORLD, IVec2::new(640, 480));
    tree
}

fn add<const N: usize>(tree: &mut Tree, parent: PanelId) -> [PanelId; N] {
    [(); N].map(|()| tree.create(parent).unwrap())
}

#[test]
fn docking_takes_the_sides_in_order_and_fills_last() {
    let mut tree = screen();
    let [fill, top, hidden, right] = add(&mut tree, PanelId::WORLD);
    let (none, two) = (Edges::default(), [IVec2::splat(2); 2]);
    tree.set_docking(PanelId::WORLD, (Dock::None, none, [IVec2::splat(10); 2]));
    for (id, dock) in [
        (fill, Dock::Fill),
        (top, Dock::Top),
        (hidden, Dock::Left),
        (right, Dock::Right),
    ] {
        tree.set_docking(id, (dock, two, none));
    }
    tree.set(hidden, Flags::VISIBLE, false);
    assert!(tree.begin_layout(PanelId::WORLD) && !tree.begin_layout(PanelId::WORLD));
    tree.end_layout(PanelId::WORLD);
    let bounds = |id: PanelId| [tree[id].position, tree[id].size].map(|it| it.to_array());
    assert_eq!(bounds(top), [[12, 12], [616, 24]]);
    assert_eq!(bounds(right), [[564, 40], [64, 428]]);
    assert_eq!(bounds(fill), [[12, 40], [548, 428]]);
    assert!(!tree[PanelId::WORLD].is(Flags::NEEDS_LAYOUT));
    tree.resize(top, IVec2::splat(5));
    assert!(tree[PanelId::WORLD].is(Flags::NEEDS_LAYOUT));
}

#[test]
fn cycles_and_deep_trees_are_refused_however_they_are_made() {
    let mut tree = screen();
    let chain = |tree: &mut Tree, length| {
        let links = std::iter::successors(Some(PanelId::WORLD), |&it| tree.create(it).ok());
        links.skip(1).take(length).collect::<Vec<_>>()
    };
    assert_eq!(chain(&mut tree, 9999).len(), DEPTH_LIMIT - 1);
    let [first, second] = [(); 2].map(|()| chain(&mut tree, 100));
    assert_eq!(tree.set_parent(first[0], second[99]), Err(Refusal::Depth));
    assert_eq!(tree.set_parent(first[0], first[7]), Err(Refusal::Cycle));
    assert_eq!(tree.set_parent(PanelId::HUD, first[0]), Err(Refusal::Root));
}

#[test]
fn the_front_popup_has_the_input_unless_one_is_modal() {
    let mut tree = screen();
    let [back, front] = add(&mut tree, PanelId::WORLD);
    let [entry, menu] = add(&mut tree, back);
    tree.request_focus(entry);
    assert_eq!((tree.focus(), tree.wants_cursor()), (None, false));
    for id in [back, menu, front] {
        tree.set(id, Flags::POPUP, true);
    }
    tree.set(menu, Flags::KEYBOARD, false);
    assert_eq!(
        (tree.focus(), tree.hit(IVec2::ONE)),
        (Some(front), Some(front))
    );
    tree.raise(entry);
    assert_eq!(
        (tree.focus(), tree.hit(IVec2::ONE)),
        (Some(entry), Some(menu))
    );
    assert_eq!(tree.hit(IVec2::splat(99)), Some(PanelId::WORLD));
    tree.set(front, Flags::MODAL, true);
    assert_eq!(
        (tree.focus(), tree.hit(IVec2::splat(99))),
        (Some(front), None)
    );
    tree.delete(front);
    tree.delete(entry);
    assert_eq!(
        (tree.focus(), tree.find(entry.number())),
        (Some(back), None)
    );
}
