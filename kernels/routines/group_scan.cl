// A scan across the work-items of a group, its lanes, in a fixed order.
//
// The lanes form teams, which scan their own values, and then one lane scans the teams' totals. A
// team is a subgroup. Without those it is 16 lanes, of which one does the work in local memory.

#define LANE ((int)item_id())
#define TEAM (GROUP_SIZE < 16 ? GROUP_SIZE : 16)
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

// Defines `name`, which joins to `*running` the `own` of every lane, and returns what that was just
// before this lane's. Calls need no barrier between them, if nothing else uses the `slots`.
#if SUBGROUP_SIZE > 1
#define SUBGROUPS (GROUP_SIZE / SUBGROUP_SIZE)
#define DEFINE_GROUP_SCAN(name, Type, join, identity) \
  DEFINE_SHUFFLE(name##_shuffle, Type) \
  INLINE Type name(Type own, Type* running, __local Type* slots) { \
    const Type start = *running; \
    const int team = LANE / SUBGROUP_SIZE; \
    UNROLLED for (int distance = 1; distance < SUBGROUP_SIZE; distance *= 2) { \
      const Type earlier = name##_shuffle(own, MASK_BELOW(distance)); \
      if (SUBGROUP_LANE >= distance) own = join(earlier, own); \
    } \
    Type before = name##_shuffle(own, MASK_BELOW(1)); \
    if (SUBGROUP_LANE == 0) { \
      slots[team] = before; \
      before = identity; \
    } \
    sync_local(); \
    if (LANE == 0) { \
      Type sum = identity; \
      UNROLLED for (int i = 0; i < SUBGROUPS; ++i) { \
        slots[SUBGROUPS + i] = sum; \
        sum = join(sum, slots[i]); \
      } \
      slots[2 * SUBGROUPS] = sum; \
    } \
    sync_local(); \
    *running = join(start, slots[2 * SUBGROUPS]); \
    return join(start, join(slots[SUBGROUPS + team], before)); \
  }
#else
#define DEFINE_GROUP_SCAN(name, Type, join, identity)                                     \
  INLINE Type name(Type own, Type* running, __local Type* slots) {                        \
    const Type start = *running;                                                          \
    if (GROUP_SIZE == 1) {                                                                \
      *running = join(start, own);                                                        \
      return start;                                                                       \
    }                                                                                     \
    const int team = LANE / TEAM;                                                         \
    slots[LANE + team] = own;                                                             \
    sync_local();                                                                         \
    if (LANE < TEAMS) {                                                                   \
      __local Type* members = slots + LANE * (TEAM + 1);                                  \
      SCAN_IN_PLACE(Type, join, identity, members, TEAM, 1, members[TEAM])                \
    }                                                                                     \
    sync_local();                                                                         \
    if (LANE == 0) {                                                                      \
      SCAN_IN_PLACE(Type, join, identity, slots + TEAM, TEAMS, TEAM + 1,                  \
                    slots[SCAN_SLOTS - 1])                                                \
    }                                                                                     \
    sync_local();                                                                         \
    *running = join(start, slots[SCAN_SLOTS - 1]);                                        \
    return join(start, join(slots[team * (TEAM + 1) + TEAM], slots[LANE + team]));        \
  }
#endif

#define PLUS(a, b) ((a) + (b))
DEFINE_GROUP_SCAN(count_across_group, uint, PLUS, 0)
