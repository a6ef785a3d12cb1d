//! Disjoint sets of small numbers.

/// Classes of `0..len`. The root of a class is its least member.
#[derive(Clone, Debug)]
pub struct UnionFind(Vec<u32>);

impl UnionFind {
    /// Each number alone.
    pub fn new(len: usize) -> Self {
        Self((0..len as u32).collect())
    }

    /// The root of the class of `member`.
    pub fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Merges two classes. Returns whether they were different.
    pub fn unite(&mut self, left: u32, right: u32) -> bool {
        let (left, right) = (self.find(left), self.find(right));
        self.0[left.max(right) as usize] = left.min(right);
        left != right
    }
}
