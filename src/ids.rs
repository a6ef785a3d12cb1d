//! Dense typed ids, and the two flat tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A position in a table, typed by what the table holds.
pub trait Id: Copy {
    /// The id at a position.
    fn at(index: usize) -> Self;
    /// The position of the id.
    fn index(self) -> usize;
}

macro_rules! id_type {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(pub u32);

        impl $crate::ids::Id for $name {
            #[inline]
            fn at(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use id_type;

/// One value for each id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table<K, V> {
    values: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Id, V> Table<K, V> {
    /// A table of `len` copies of `value`.
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        vec![value; len].into()
    }

    /// Adds a value, and returns its id.
    pub fn push(&mut self, value: V) -> K {
        self.values.push(value);
        K::at(self.values.len() - 1)
    }

    /// How many ids there are.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are no ids.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Every id, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + Clone + use<K, V> {
        (0..self.values.len()).map(K::at)
    }

    /// Every id with its value, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + ExactSizeIterator + Clone {
        self.ids().zip(&self.values)
    }

    /// The values, in the order of their ids.
    pub fn values(&self) -> &[V] {
        &self.values
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<K, V> From<Vec<V>> for Table<K, V> {
    fn from(values: Vec<V>) -> Self {
        Self { values, key: PhantomData }
    }
}

impl<K, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<K: Id, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.values[id.index()]
    }
}

impl<K: Id, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.values[id.index()]
    }
}

/// A list of values for each id, all in one allocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Groups<K, V> {
    starts: Vec<u32>,
    values: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Id, V> Groups<K, V> {
    /// Sorts `pairs` into the lists of `len` ids. Each list keeps the order of its pairs.
    pub fn from_pairs(len: usize, pairs: impl Iterator<Item = (K, V)> + Clone) -> Self
    where
        V: Clone + Default,
    {
        // Counting two places ahead lets the same array serve as the cursors while values are placed.
        let mut starts = vec![0; len + 2];
        pairs.clone().for_each(|(id, _)| starts[id.index() + 2] += 1);
        for at in 2..starts.len() {
            starts[at] += starts[at - 1];
        }
        let mut values = vec![V::default(); starts[len + 1] as usize];
        pairs.for_each(|(id, value)| {
            let cursor = &mut starts[id.index() + 1];
            values[*cursor as usize] = value;
            *cursor += 1;
        });
        starts.pop();
        Self { starts, values, key: PhantomData }
    }

    /// Adds the list of the next id, and returns that id.
    pub fn push(&mut self, list: impl IntoIterator<Item = V>) -> K {
        self.values.extend(list);
        self.starts.push(self.values.len() as u32);
        K::at(self.starts.len() - 2)
    }

    /// How many ids there are.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no ids.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every id with its list, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &[V])> + Clone {
        (0..self.len()).map(K::at).map(|id| (id, &self[id]))
    }

    /// Every value with the id of its list, in order.
    pub fn pairs(&self) -> impl Iterator<Item = (K, &V)> + Clone {
        self.iter().flat_map(|(id, list)| list.iter().map(move |value| (id, value)))
    }

    /// All lists, end to end.
    pub fn values(&self) -> &[V] {
        &self.values
    }

    /// Where the list of `id` lies in [`Groups::values`].
    #[inline]
    pub fn range(&self, id: K) -> std::ops::Range<usize> {
        self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize
    }

    /// The list of `id`, to reorder or change in place.
    pub fn list_mut(&mut self, id: K) -> &mut [V] {
        let range = self.range(id);
        &mut self.values[range]
    }
}

impl<K, V> Default for Groups<K, V> {
    fn default() -> Self {
        Self { starts: vec![0], values: Vec::new(), key: PhantomData }
    }
}

impl<K: Id, V> Index<K> for Groups<K, V> {
    type Output = [V];

    #[inline]
    fn index(&self, id: K) -> &[V] {
        &self.values[self.range(id)]
    }
}
