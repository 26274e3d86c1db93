// A scan across the work-items of a group, its lanes, in a fixed order.
//
// The lanes form teams of 16. One lane scans each team's values in local memory, and then every
// lane goes through the teams' totals by itself. That takes two barriers and no subgroups.

#define LANE ((int)item_id())
#define TEAM (GROUP_SIZE < 16 ? GROUP_SIZE : 16)
#define TEAMS (GROUP_SIZE / TEAM)
// At most two for each lane. A team's total follows its members, which also spreads the banks.
#define SCAN_SLOTS (GROUP_SIZE + TEAMS)

#define sync_local() barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLLED _Pragma("unroll")

// Defines `name`, which joins to `*running` the `own` of every lane, and returns what that was just
// before this lane's. Calls need no barrier between them, if nothing else uses the `slots`.
#define DEFINE_GROUP_SCAN(name, Type, join, identity)             \
  INLINE Type name(Type own, Type* running, __local Type* slots) { \
    const int team = LANE / TEAM;                                 \
    slots[LANE + team] = own;                                     \
    sync_local();                                                 \
    if (LANE < TEAMS) {                                           \
      __local Type* members = slots + LANE * (TEAM + 1);          \
      Type sum = identity;                                        \
      UNROLLED for (int i = 0; i < TEAM; ++i) {                   \
        const Type next = members[i];                             \
        members[i] = sum;                                         \
        sum = join(sum, next);                                    \
      }                                                           \
      members[TEAM] = sum;                                        \
    }                                                             \
    sync_local();                                                 \
    Type sum = *running, before = sum;                            \
    UNROLLED for (int i = 0; i < TEAMS; ++i) {                    \
      if (i == team) before = sum;                                \
      sum = join(sum, slots[i * (TEAM + 1) + TEAM]);              \
    }                                                             \
    *running = sum;                                               \
    return join(before, slots[LANE + team]);                      \
  }

#define PLUS(a, b) ((a) + (b))
DEFINE_GROUP_SCAN(count_across_group, uint, PLUS, 0)
