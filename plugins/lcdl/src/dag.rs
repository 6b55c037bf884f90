//! Dependency order over numbered nodes. Nothing here recurses, so a long chain is safe.

use std::collections::VecDeque;

pub struct Dag {
    /// For each node, the nodes that it depends on.
    needs: Vec<Vec<usize>>,
    needed_by: Vec<Vec<usize>>,
}

impl Dag {
    pub fn new(needs: Vec<Vec<usize>>) -> Self {
        let mut needed_by = vec![Vec::new(); needs.len()];
        for (node, dependencies) in needs.iter().enumerate() {
            dependencies.iter().for_each(|&dependency| needed_by[dependency].push(node));
        }
        Self { needs, needed_by }
    }

    pub fn needs(&self, node: usize) -> &[usize] {
        &self.needs[node]
    }

    /// Groups the nodes so that each group needs only earlier ones; `None` if there is a cycle.
    pub fn waves(&self) -> Option<Vec<Vec<usize>>> {
        let mut unmet: Vec<usize> = self.needs.iter().map(Vec::len).collect();
        let mut wave: Vec<usize> = (0..unmet.len()).filter(|&node| unmet[node] == 0).collect();
        let mut waves = Vec::new();
        while !wave.is_empty() {
            let mut next = Vec::new();
            for &dependent in wave.iter().flat_map(|&node| &self.needed_by[node]) {
                unmet[dependent] -= 1;
                if unmet[dependent] == 0 {
                    next.push(dependent);
                }
            }
            next.sort_unstable();
            waves.push(std::mem::replace(&mut wave, next));
        }
        unmet.iter().all(|&count| count == 0).then_some(waves)
    }

    /// Orders the nodes so that each follows what it needs, and otherwise keeps its place. It takes
    /// cubic time, which suits a plan's few units.
    pub fn sequence(&self) -> Vec<usize> {
        let mut sequence = Vec::new();
        while let Some(next) = (0..self.needs.len()).find(|node| {
            !sequence.contains(node)
                && self.needs[*node].iter().all(|first| sequence.contains(first))
        }) {
            sequence.push(next);
        }
        sequence
    }

    /// Returns a longest chain of dependencies, first node first, given this graph's waves.
    pub fn longest_chain(&self, waves: &[Vec<usize>]) -> Vec<usize> {
        let mut chain: Vec<usize> = Vec::new();
        for wave in waves.iter().rev() {
            let link = match chain.last() {
                None => wave.first(),
                Some(&later) => {
                    self.needs[later].iter().filter(|node| wave.binary_search(node).is_ok()).min()
                }
            };
            chain.extend(link);
        }
        chain.reverse();
        chain
    }

    /// Returns cycles that share no node, each as `[a, b, a]`: at least one unless the graph has
    /// none.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Mark {
            New,
            OnPath(usize),
            Done,
        }
        let mut marks = vec![Mark::New; self.needs.len()];
        let mut cycles = Vec::new();
        for start in 0..marks.len() {
            if marks[start] != Mark::New {
                continue;
            }
            marks[start] = Mark::OnPath(0);
            let mut path = vec![(start, self.needs[start].iter())];
            while let Some((node, edges)) = path.last_mut() {
                match edges.next().map(|&next| (next, marks[next])) {
                    Some((next, Mark::New)) => {
                        marks[next] = Mark::OnPath(path.len());
                        path.push((next, self.needs[next].iter()));
                    }
                    Some((next, Mark::OnPath(depth))) => {
                        let mut cycle: Vec<usize> =
                            path.drain(depth..).map(|(node, _)| node).collect();
                        cycle.iter().for_each(|&node| marks[node] = Mark::Done);
                        cycle.push(next);
                        cycles.push(cycle);
                    }
                    Some((_, Mark::Done)) => {}
                    None => {
                        marks[*node] = Mark::Done;
                        path.pop();
                    }
                }
            }
        }
        cycles
    }

    /// Marks `starts` and all that they depend on, directly or not.
    pub fn needed_for(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut needed = vec![false; self.needs.len()];
        let mut queue: VecDeque<usize> = starts.into_iter().collect();
        while let Some(node) = queue.pop_front() {
            if !std::mem::replace(&mut needed[node], true) {
                queue.extend(&self.needs[node]);
            }
        }
        needed
    }
}
