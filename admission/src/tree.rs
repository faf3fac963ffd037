//! The static structure of quota. Cohorts form trees, with queues as their leaves. Each node has an
//! account for every pair of flavor and resource that it or a descendant lists.

use std::{iter::successors, ops::Index};

use berth_model::admission::{
    QuotaState, Reservation,
    queueing::{
        Amount, ClusterQueue, FlavorName, InstallConfig, MAX_DEPTH, QueueName, QuotaAmount,
        ResourceGroup, ResourceName, quotas,
    },
};
use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccountId(pub usize);

/// All cohort trees of the install. In `nodes` and in `accounts`, a parent comes before its
/// children.
#[derive(Default)]
pub struct CohortTree<'a> {
    pub nodes: Vec<TreeNode>,
    pub accounts: Vec<Account<'a>>,
    pub queues: Vec<QueueNode<'a>>,
    queues_by_name: HashMap<QueueName, usize>,
    cohorts: HashMap<&'a str, NodeId>,
    accounts_by_pair: HashMap<(NodeId, &'a FlavorName, &'a ResourceName), AccountId>,
}

pub struct TreeNode {
    pub parent: Option<NodeId>,
    /// The node's children that are cohorts.
    pub cohorts: Vec<NodeId>,
    /// The distance to the deepest leaf, which is 0 for a queue.
    pub height: u32,
    pub weight: Amount,
    /// The node's accounts, sorted so that those of one resource are adjacent.
    pub accounts: Vec<AccountId>,
}

pub struct QueueNode<'a> {
    pub node: NodeId,
    pub root: NodeId,
    pub name: QueueName,
    pub spec: &'a ClusterQueue,
}

pub struct Account<'a> {
    pub node: NodeId,
    pub flavor: &'a FlavorName,
    pub resource: &'a ResourceName,
    pub parent: Option<AccountId>,
    /// The root's account for the same flavor and resource. It identifies that pair within a tree.
    pub pair: AccountId,
    /// The node's nominal quota, plus what its children lend.
    pub total: Amount,
    /// The part of `total` that the node does not lend.
    pub kept: Amount,
    pub borrowing_limit: Option<Amount>,
    lending_limit: Option<Amount>,
    /// The most that the node could ever use: what is free when nothing runs.
    pub ceiling: Amount,
    /// The parent's ceiling for this resource, summed over flavors. Shares are fractions of it.
    pub lendable: Amount,
}

impl<'a> CohortTree<'a> {
    pub fn new(config: &'a InstallConfig, reservations: &[&'a Reservation]) -> Self {
        let mut tree = Self::default();
        for (name, spec) in config.queues() {
            let parent =
                spec.cohort_name.as_ref().map(|cohort| tree.cohort(config, cohort, MAX_DEPTH));
            let node = tree.add_node(parent, spec.fair_sharing.weight, &spec.resource_groups);
            tree.queues_by_name.insert(name.clone(), tree.queues.len());
            let root = tree.path(node).last().unwrap_or(node);
            tree.queues.push(QueueNode { node, root, name, spec });
        }
        // A cohort with no queue below it still lends to its parent.
        for name in config.cohort_names() {
            tree.cohort(config, name, MAX_DEPTH);
        }
        tree.open_unlisted_accounts(reservations);
        tree.add_up();
        tree.measure_ceilings();
        tree.measure_lendable();
        tree
    }

    pub fn queue(&self, name: &str) -> Option<&QueueNode<'a>> {
        self.queues.get(*self.queues_by_name.get(name)?)
    }

    pub fn account(
        &self,
        node: NodeId,
        flavor: &FlavorName,
        resource: &ResourceName,
    ) -> Option<AccountId> {
        self.accounts_by_pair.get(&(node, flavor, resource)).copied()
    }

    /// Returns the node's account for the same flavor and resource as `other`.
    pub fn account_like(&self, node: NodeId, other: AccountId) -> Option<AccountId> {
        self[node].accounts.iter().copied().find(|own| self[*own].pair == self[other].pair)
    }

    /// The node, its parent, and so on up to the root.
    pub fn path(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        successors(Some(node), |node| self[*node].parent)
    }

    fn cohort(&mut self, config: &'a InstallConfig, name: &'a str, depth_left: usize) -> NodeId {
        if let Some(known) = self.cohorts.get(name) {
            return *known;
        }
        let spec = config.cohort(name);
        let parent = spec.and_then(|spec| spec.parent_name.as_ref()).zip(depth_left.checked_sub(1));
        let parent = parent.map(|(parent, depth_left)| self.cohort(config, parent, depth_left));
        let node = match spec {
            Some(spec) => self.add_node(parent, spec.fair_sharing.weight, &spec.resource_groups),
            None => self.add_node(parent, Amount::ONE, &[]),
        };
        self.nodes[node.0].height = 1;
        if let Some(parent) = parent {
            self.nodes[parent.0].cohorts.push(node);
        }
        self.cohorts.insert(name, node);
        node
    }

    fn add_node(
        &mut self,
        parent: Option<NodeId>,
        weight: Amount,
        groups: &'a [ResourceGroup],
    ) -> NodeId {
        let node = NodeId(self.nodes.len());
        self.nodes.push(TreeNode {
            parent,
            cohorts: Vec::new(),
            height: 0,
            weight,
            accounts: Vec::new(),
        });
        for (flavor, quota) in quotas(groups) {
            let id = self.open_account(node, flavor, &quota.name);
            let account = &mut self.accounts[id.0];
            account.total = quota.nominal_quota.total();
            account.borrowing_limit = quota.borrowing_limit.and_then(QuotaAmount::limit);
            account.lending_limit = quota.lending_limit.and_then(QuotaAmount::limit);
        }
        node
    }

    fn open_account(
        &mut self,
        node: NodeId,
        flavor: &'a FlavorName,
        resource: &'a ResourceName,
    ) -> AccountId {
        if let Some(known) = self.account(node, flavor, resource) {
            return known;
        }
        let parent = self[node].parent.map(|parent| self.open_account(parent, flavor, resource));
        let (id, zero) = (AccountId(self.accounts.len()), Amount::ZERO);
        let pair = parent.map_or(id, |parent| self[parent].pair);
        self.accounts.push(Account {
            node,
            flavor,
            resource,
            parent,
            pair,
            total: zero,
            kept: zero,
            borrowing_limit: None,
            lending_limit: None,
            ceiling: zero,
            lendable: zero,
        });
        self.accounts_by_pair.insert((node, flavor, resource), id);
        self.nodes[node.0].accounts.push(id);
        id
    }

    /// Opens accounts for workloads that run on a flavor that their queue no longer lists. They are
    /// still charged, as borrowing.
    fn open_unlisted_accounts(&mut self, reservations: &[&'a Reservation]) {
        for reservation in reservations {
            if let QuotaState::Admitted { assignment, .. } | QuotaState::Releasing(assignment) =
                &reservation.quota_state
                && let Some(node) =
                    assignment.queue.as_ref().and_then(|name| Some(self.queue(name)?.node))
            {
                for (resource, flavor) in &assignment.flavors.0 {
                    self.open_account(node, flavor, resource);
                }
            }
        }
    }

    /// `total(n) = nominal(n) + Σ (total(c) − kept(c))`, and `kept(n) = max(0, total(n) − lendingLimit)`.
    fn add_up(&mut self) {
        for index in (0..self.accounts.len()).rev() {
            let account = &mut self.accounts[index];
            account.kept =
                account.lending_limit.map_or(Amount::ZERO, |limit| account.total.above(limit));
            let lent = account.total - account.kept;
            if let Some(parent) = account.parent {
                self.accounts[parent.0].total += lent;
            }
        }
        for index in (0..self.nodes.len()).rev() {
            let node = &mut self.nodes[index];
            node.accounts.sort_by_key(|account| self.accounts[account.0].resource);
            if let (Some(parent), height) = (node.parent, node.height) {
                self.nodes[parent.0].height = self[parent].height.max(height + 1);
            }
        }
    }

    fn measure_ceilings(&mut self) {
        for index in 0..self.accounts.len() {
            let account = &self.accounts[index];
            let of_parent = account.parent.map(|parent| self[parent].ceiling);
            self.accounts[index].ceiling = account.free(Amount::ZERO, of_parent);
        }
    }

    fn measure_lendable(&mut self) {
        let mut known = HashMap::default();
        for index in 0..self.accounts.len() {
            let Account { node, resource, .. } = self.accounts[index];
            if let Some(cohort) = self[node].parent {
                self.accounts[index].lendable = *known
                    .entry((cohort, resource))
                    .or_insert_with(|| self.ceiling_over_flavors(cohort, resource));
            }
        }
    }

    /// Sums a cohort's ceilings for one resource. For a flavor that the cohort has no account for,
    /// it uses the nearest ancestor's ceiling.
    fn ceiling_over_flavors(&self, cohort: NodeId, resource: &ResourceName) -> Amount {
        let root = self.path(cohort).last().unwrap_or(cohort);
        let pairs = self[root]
            .accounts
            .iter()
            .map(|id| &self[*id])
            .filter(|pair| pair.resource == resource);
        let nearest = pairs.filter_map(|pair| {
            self.path(cohort).find_map(|node| self.account(node, pair.flavor, resource))
        });
        nearest.map(|account| self[account].ceiling).sum()
    }
}

impl Account<'_> {
    /// ```text
    /// free(root) = total − used
    /// free(n)    = max(0, kept − used) + min(free(parent), total − kept − max(0, used − kept) + borrowingLimit)
    /// ```
    pub fn free(&self, used: Amount, of_parent: Option<Amount>) -> Amount {
        let Some(of_parent) = of_parent else { return self.total - used };
        let allowed = self
            .borrowing_limit
            .map(|limit| self.total - self.kept - used.above(self.kept) + limit);
        self.kept.above(used) + allowed.map_or(of_parent, |allowed| allowed.min(of_parent))
    }
}

impl TreeNode {
    pub fn is_queue(&self) -> bool {
        self.height == 0
    }
}

impl Index<NodeId> for CohortTree<'_> {
    type Output = TreeNode;

    fn index(&self, id: NodeId) -> &TreeNode {
        &self.nodes[id.0]
    }
}

impl<'a> Index<AccountId> for CohortTree<'a> {
    type Output = Account<'a>;

    fn index(&self, id: AccountId) -> &Account<'a> {
        &self.accounts[id.0]
    }
}
