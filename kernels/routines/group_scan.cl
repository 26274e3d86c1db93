// A scan across the work-items of a group, its lanes, in a fixed order.
//
// The lanes form teams of 16 or more. One lane scans each team's values in local memory, and then
// the first subgroup, or else one lane, scans the teams' totals. Most lanes do next to nothing, which
// is quicker than having every subgroup scan its own values.

#define LANE ((int)item_id())
#if SUBGROUP_SIZE > 1 && GROUP_SIZE > 16 * SUBGROUP_SIZE
#define TEAM (GROUP_SIZE / SUBGROUP_SIZE)
#else
#define TEAM (GROUP_SIZE < 16 ? GROUP_SIZE : 16)
#endif
#define TEAMS (GROUP_SIZE / TEAM)
// At most two for each lane. A team's total follows its members, which also spreads the banks.
#define SCAN_SLOTS (GROUP_SIZE + TEAMS + (GROUP_SIZE > 1))

#define sync_local() barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLLED _Pragma("unroll")

// Replaces `count` values that lie `step` apart by the join of those before each.
#define SCAN_IN_PLACE(Type, join, identity, values, count, step, total) \
  Type sum = identity;                                                  \
  UNROLLED for (int i = 0; i < count; ++i) {                            \
    const Type next = (values)[i * (step)];                             \
    (values)[i * (step)] = sum;                                         \
    sum = join(sum, next);                                              \
  }                                                                     \
  total = sum;

// Scans within each team, and leaves after its members the join of all the teams before it.
#if SUBGROUP_SIZE > 1
#define SCAN_TEAMS(Type, shuffle, join, identity) \
  if (LANE < SUBGROUP_SIZE) { \
    __local Type* members = slots + LANE * (TEAM + 1); \
    Type upto = identity; \
    if (LANE < TEAMS) { \
      SCAN_IN_PLACE(Type, join, identity, members, TEAM, 1, upto) \
    } \
    UNROLLED for (int distance = 1; distance < TEAMS; distance *= 2) { \
      const Type earlier = shuffle(upto, MASK_BELOW(distance)); \
      if (LANE >= distance) upto = join(earlier, upto); \
    } \
    if (LANE == 0) members[TEAM] = identity; \
    if (LANE < TEAMS) slots[min((LANE + 1) * (TEAM + 1) + TEAM, SCAN_SLOTS - 1)] = upto; \
  }
#else
#define SCAN_TEAMS(Type, shuffle, join, identity) \
  if (LANE < TEAMS) { \
    __local Type* members = slots + LANE * (TEAM + 1); \
    SCAN_IN_PLACE(Type, join, identity, members, TEAM, 1, members[TEAM]) \
  } \
  sync_local(); \
  if (LANE == 0) { \
    SCAN_IN_PLACE(Type, join, identity, slots + TEAM, TEAMS, TEAM + 1, slots[SCAN_SLOTS - 1]) \
  }
#endif

// Defines `name`, which joins to `*running` the `own` of every lane, and returns what that was just
// before this lane's. Calls need no barrier between them, if nothing else uses the `slots`.
// `shuffle` is needed only where there are subgroups.
#define DEFINE_GROUP_SCAN(name, Type, shuffle, join, identity) \
  INLINE Type name(Type own, Type* running, __local Type* slots) { \
    const Type start = *running; \
    if (GROUP_SIZE == 1) { \
      *running = join(start, own); \
      return start; \
    } \
    const int team = LANE / TEAM; \
    slots[LANE + team] = own; \
    sync_local(); \
    SCAN_TEAMS(Type, shuffle, join, identity) \
    sync_local(); \
    *running = join(start, slots[SCAN_SLOTS - 1]); \
    return join(start, join(slots[team * (TEAM + 1) + TEAM], slots[LANE + team])); \
  }

#define PLUS(a, b) ((a) + (b))
DEFINE_GROUP_SCAN(count_across_group, uint, SHUFFLE(uint), PLUS, 0)
