//! Quotas that are too large to count.

use super::world::*;

const HUGE: &str = "1000000000Gi";

#[test]
fn an_unlimited_quota_holds_more_than_any_number_and_lends_within_its_limit() {
    let largest = json!({"requests": {"cpu": "8Pi"}, "count": 1_000});
    let cases = [
        (json!({"nominalQuota": HUGE}), "+over:x +own:x×1000 +within:x"),
        (json!({"nominalQuota": HUGE, "lendingLimit": HUGE}), "+over:x +own:x×1000 +within:x"),
        (
            json!({"nominalQuota": HUGE, "lendingLimit": 4}),
            "+own:x×1000 +within:x ?over:ExceedsMaximumQuota",
        ),
    ];
    for (quota, expected) in cases {
        let borrower = json!({"nominalQuota": 0, "borrowingLimit": HUGE});
        let queues = [queue("rich", quota, json!({})), queue("poor", borrower, json!({}))];
        let pending = [
            merged(work("own", "rich", 1, 0), largest.clone()),
            work("within", "poor", 4, 0),
            work("over", "poor", 5, 0),
        ];
        let scenario = scenario(&queues, &[], &pending);
        assert_eq!(outcome(&scenario), expected);
        assert_eq!(outcome(&sharing_fairly(scenario)), expected);
    }
}
