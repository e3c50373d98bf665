"""What several methods share: subsets, operators, fronts and the genetic search."""
