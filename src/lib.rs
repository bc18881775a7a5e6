//! Runs GPU shaders on CPUs.
