//! Counts of requests that can be added up, across gateways and across time.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The upper bounds of the response-time buckets within each power of ten, in tenths.
const STEPS: [i64; 10] = [12, 15, 20, 25, 30, 40, 50, 60, 80, 100];
/// One bucket for up to 1 ms, then buckets from 1 ms to 1,000 s. Stored rows depend on this layout.
const BUCKETS: usize = 1 + 6 * STEPS.len();

/// Returns a bucket's upper bound, in tenths of a millisecond. The last bucket also holds anything
/// slower.
fn bound(bucket: usize) -> i64 {
    bucket
        .checked_sub(1)
        .map_or(10, |step| STEPS[step % STEPS.len()] * 10i64.pow((step / STEPS.len()) as u32))
}

/// Request counters. They are signed to match Postgres's integers, but are never negative.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub requests: i64,
    pub user_errors: i64,
    pub server_errors: i64,
    /// Requests whose caller left before the response. They are among the user errors too.
    #[serde(default)]
    pub abandoned: i64,
    pub total_micros: i64,
    pub peak_concurrency: i64,
    /// Requests by response time. Empty buckets at the end may be left out.
    pub histogram: Vec<i64>,
}

impl Tally {
    /// The status that nginx and gRPC use for a request that its caller gave up.
    pub const ABANDONED: u16 = 499;

    pub fn record(&mut self, status: u16, took: Duration, concurrency: u32) {
        let micros = i64::try_from(took.as_micros()).unwrap_or(i64::MAX);
        let bucket =
            (0..BUCKETS).find(|bucket| micros <= bound(*bucket) * 100).unwrap_or(BUCKETS - 1);
        self.requests += 1;
        self.user_errors += i64::from((400..500).contains(&status));
        self.server_errors += i64::from(status >= 500);
        self.abandoned += i64::from(status == Self::ABANDONED);
        self.total_micros = self.total_micros.saturating_add(micros);
        self.peak_concurrency = self.peak_concurrency.max(concurrency.into());
        self.histogram.resize(self.histogram.len().max(bucket + 1), 0);
        self.histogram[bucket] += 1;
    }

    pub fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.user_errors += other.user_errors;
        self.server_errors += other.server_errors;
        self.abandoned += other.abandoned;
        self.total_micros = self.total_micros.saturating_add(other.total_micros);
        self.peak_concurrency = self.peak_concurrency.max(other.peak_concurrency);
        self.histogram.resize(self.histogram.len().max(other.histogram.len()), 0);
        self.histogram.iter_mut().zip(&other.histogram).for_each(|(sum, count)| *sum += count);
    }

    /// Gives what has been added since `earlier`. If the counts were reset meanwhile, that is all of them.
    pub fn since(&self, earlier: &Self) -> Self {
        if self.requests < earlier.requests {
            return self.clone();
        }
        let more = |now: i64, before: i64| (now - before).max(0);
        let before = earlier.histogram.iter().chain(std::iter::repeat(&0));
        Self {
            requests: self.requests - earlier.requests,
            user_errors: more(self.user_errors, earlier.user_errors),
            server_errors: more(self.server_errors, earlier.server_errors),
            abandoned: more(self.abandoned, earlier.abandoned),
            total_micros: more(self.total_micros, earlier.total_micros),
            peak_concurrency: self.peak_concurrency,
            histogram: self
                .histogram
                .iter()
                .zip(before)
                .map(|(now, before)| more(*now, *before))
                .collect(),
        }
    }

    /// Gives each bucket's upper bound in milliseconds, with the number of slower requests.
    pub fn slower_than_each_bound(&self) -> Vec<(f64, i64)> {
        let mut slower: i64 = self.histogram.iter().sum();
        let count = |bucket: usize| {
            slower -= self.histogram.get(bucket).unwrap_or(&0);
            (bound(bucket) as f64 / 10.0, slower)
        };
        (0..BUCKETS).map(count).collect()
    }

    pub fn errors(&self) -> i64 {
        self.user_errors + self.server_errors
    }

    pub fn share(&self, count: i64) -> f64 {
        if self.requests == 0 { 0.0 } else { count as f64 / self.requests as f64 }
    }

    pub fn mean_millis(&self) -> i64 {
        (self.share(self.total_micros) / 1_000.0).ceil() as i64
    }

    /// Returns a response time quantile. It is rounded up to its bucket's bound, which adds at most
    /// a third, and then to a whole millisecond.
    pub fn quantile_millis(&self, quantile: f64) -> i64 {
        // A reset of the response times leaves requests that the histogram does not count.
        let timed: i64 = self.histogram.iter().sum();
        let rank = ((timed as f64 * quantile).ceil() as i64).max(1);
        let mut seen = 0;
        let bucket = self.histogram.iter().position(|count| {
            seen += count;
            seen >= rank
        });
        bucket.map_or(0, |bucket| (bound(bucket) + 9) / 10)
    }

    /// Counts the requests slower than `millis`. The count is exact if `millis` is a bucket's
    /// bound; otherwise the bucket that contains `millis` is left out.
    pub fn slower_than(&self, millis: u32) -> i64 {
        let starts = (0..BUCKETS).map(|bucket| bucket.checked_sub(1).map_or(0, bound));
        starts
            .zip(&self.histogram)
            .filter(|(start, _)| *start >= i64::from(millis) * 10)
            .map(|(_, count)| count)
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn tally(millis: &[u64]) -> Tally {
        let mut tally = Tally::default();
        millis.iter().for_each(|millis| tally.record(200, Duration::from_millis(*millis), 1));
        tally
    }

    #[test]
    fn slow_requests_are_exact_at_round_thresholds() {
        let tally = tally(&[0, 1_999, 2_000, 2_001, 9_000_000]);
        assert_eq!([0, 1, 2_000, 2_500].map(|millis| tally.slower_than(millis)), [5, 4, 2, 1]);
        assert_eq!(Tally::default().quantile_millis(0.5), 0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn tallies_add_up_and_quantiles_are_close(mut millis in prop::collection::vec(1..900_000u64, 2..50), quantile in 0.0..=1.0f64) {
            let (first, second) = millis.split_at(millis.len() / 2);
            let mut sum = tally(first);
            sum.add(&tally(second));
            prop_assert_eq!(&sum, &tally(&millis));

            millis.sort_unstable();
            let exact = millis[((millis.len() as f64 * quantile).ceil() as usize).max(1) - 1] as i64;
            prop_assert!((exact..=exact * 4 / 3 + 1).contains(&sum.quantile_millis(quantile)));
        }
    }
}
