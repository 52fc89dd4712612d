//! Gives slots of scratch to what one section makes for another.

use std::collections::HashMap;

use super::Section;
use crate::Role;
use crate::schedule::Position;

/// Numbers the temporaries from 1, and lets one take the place of another that is no longer needed.
pub fn share_temporaries(sections: &mut [Section]) {
    let temporaries = |section: &Section| {
        let slots = section.elements().map(|element| element.slot);
        Vec::from_iter(slots.filter(|slot| slot.role == Role::Scratch).map(|slot| slot.number))
    };
    let uses = sections.iter().enumerate();
    let last_use: HashMap<usize, usize> = uses
        .flat_map(|(n, section)| temporaries(section).into_iter().map(move |id| (id, n)))
        .collect();
    let prologue = sections.iter().take_while(|section| section.batch.is_none()).count();
    // For each slot, its temporary and what the next must have in common with that: whether the
    // prologue writes it, and the variable lengths that its size follows.
    let mut slots_in_use: Vec<(usize, (bool, Vec<Position>))> = Vec::new();
    for (number, section) in sections.iter_mut().enumerate() {
        for element in section.elements_mut().filter(|element| element.slot.role == Role::Scratch) {
            let id = element.slot.number;
            let kind = (number < prologue, element.lengths.values().cloned().collect());
            let is_free = |(holder, own): &(usize, _)| last_use[holder] < number && *own == kind;
            let own = slots_in_use.iter().position(|&(holder, _)| holder == id);
            let place =
                own.or_else(|| slots_in_use.iter().position(is_free)).unwrap_or(slots_in_use.len());
            if own.is_none() {
                slots_in_use.splice(place..(place + 1).min(slots_in_use.len()), [(id, kind)]);
            }
            element.slot.number = 1 + place;
        }
    }
}
