// Teams of neighbours, which take the pairs of a row in turn.
//
// Parameters: TEAM

INLINE int member(void) { return item_id() % TEAM; }
// The number of a work-item's pair among all pairs of its row.
INLINE int pair_number(int pair) { return pair * TEAM + member(); }
