//! Bounds what a process has under way, and how much of that one organization may hold.

use std::{collections::HashMap, num::NonZeroU32, sync::Arc};

use berth_model::id::OrganizationId;
use parking_lot::Mutex;

/// It takes this many organizations to fill a process.
const SHARES: u32 = 4;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Overload {
    #[error("This server has {0} such requests under way, which is its limit. Try again.")]
    Process(u32),
    #[error("The organization has {0} such requests under way on this server, which is its limit.")]
    Organization(u32),
}

pub struct Capacity(Arc<Mutex<Counts>>);

struct Counts {
    most: u32,
    all: u32,
    by_organization: HashMap<OrganizationId, u32>,
}

/// Taken until it is dropped.
pub struct Seat {
    counts: Arc<Mutex<Counts>>,
    organization: Option<OrganizationId>,
}

impl Capacity {
    pub fn new(most: NonZeroU32) -> Self {
        Self(Arc::new(Mutex::new(Counts {
            most: most.get(),
            all: 0,
            by_organization: HashMap::new(),
        })))
    }

    /// Before it is known who calls, since finding out is work too.
    pub fn enter(&self) -> Result<Seat, Overload> {
        let mut counts = self.0.lock();
        if counts.all >= counts.most {
            return Err(Overload::Process(counts.most));
        }
        counts.all += 1;
        Ok(Seat { counts: Arc::clone(&self.0), organization: None })
    }
}

impl Seat {
    /// Only the first charge counts.
    pub fn charge(&mut self, organization: OrganizationId) -> Result<(), Overload> {
        if self.organization.is_none() {
            let mut counts = self.counts.lock();
            let share = counts.most.div_ceil(SHARES);
            let held = counts.by_organization.entry(organization).or_default();
            if *held >= share {
                return Err(Overload::Organization(share));
            }
            *held += 1;
            self.organization = Some(organization);
        }
        Ok(())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut counts = self.counts.lock();
        counts.all -= 1;
        if let Some(held) = self.organization.and_then(|id| counts.by_organization.get_mut(&id)) {
            *held -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_organization_gets_a_quarter_and_a_refusal_holds_nothing() {
        let capacity = Capacity::new(NonZeroU32::new(8).unwrap());
        let seat = |number: u8| {
            let mut seat = capacity.enter()?;
            seat.charge(format!("{number:024}").parse().unwrap()).map(|()| seat)
        };
        let mut seats = Vec::from([1, 1].map(|number| seat(number).unwrap()));
        assert_eq!(seat(1).err(), Some(Overload::Organization(2)));
        seats.extend([2, 2, 3, 3, 4, 4].map(|number| seat(number).unwrap()));
        assert_eq!(seat(5).err(), Some(Overload::Process(8)));
        seats.remove(0);
        assert!(seat(1).is_ok());
    }
}
