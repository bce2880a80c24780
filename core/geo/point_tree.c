#include "core/geo/point_tree.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"

enum { LEAF = 12 };

static int widest_axis(const cs_tree_point *points, int64_t count) {
    double least[3] = {2, 2, 2}, most[3] = {-2, -2, -2};
    for (int64_t i = 0; i < count; i += 1 + count / 64) {
        for (int axis = 0; axis < 3; axis++) {
            least[axis] = CS_MIN(least[axis], points[i].at[axis]);
            most[axis] = CS_MAX(most[axis], points[i].at[axis]);
        }
    }
    const int wider = most[1] - least[1] > most[0] - least[0];
    return most[2] - least[2] > most[wider] - least[wider] ? 2 : wider;
}

// Hoare's selection, with pivots at random, since grids are full of patterns.
static void part_at_middle(cs_tree_point *points, int64_t count, int axis) {
    const int64_t middle = count / 2;
    for (int64_t low = 0, high = count - 1, round = 0; low < high; round++) {
        const double pivot =
            points[low + cs_random_key((uint64_t)count, (uint64_t)round) % (high - low + 1)].at[axis];
        int64_t i = low, j = high;
        while (i <= j) {
            while (points[i].at[axis] < pivot)
                i++;
            while (points[j].at[axis] > pivot)
                j--;
            if (i <= j) {
                const cs_tree_point kept = points[i];
                points[i++] = points[j];
                points[j--] = kept;
            }
        }
        low = j < middle ? i : low;
        high = i > middle ? j : high;
    }
}

static void build(cs_tree_point *points, int64_t count) {
    if (count <= LEAF)
        return;
    const int axis = widest_axis(points, count);
    part_at_middle(points, count, axis);
    points[count / 2].axis = axis;
    build(points, count / 2);
    build(points + count / 2 + 1, count - count / 2 - 1);
}

cs_point_tree cs_point_tree_of(const float *lat, const float *lon, int64_t count) {
    cs_point_tree tree = {.points = cs_resize(NULL, (size_t)count + 1, sizeof *tree.points)};
    for (int64_t i = 0; i < count; i++) {
        if (!(fabsf(lat[i]) <= 90.001F && fabsf(lon[i]) <= 720))
            continue;
        const cs_point point = cs_point_at(lat[i], lon[i]);
        tree.points[tree.count++] = (cs_tree_point){{point.x, point.y, point.z}, .id = (int32_t)i};
    }
    build(tree.points, tree.count);
    return tree;
}

typedef struct {
    const double *place;
    int wanted, count;
    double reach; // squared: a point must be nearer than this
    cs_neighbour *found;
} search;

static inline void consider(search *self, const cs_tree_point *point) {
    const double x = point->at[0] - self->place[0], y = point->at[1] - self->place[1],
                 z = point->at[2] - self->place[2], squared = x * x + y * y + z * z;
    if (squared >= self->reach)
        return;
    int i = self->count < self->wanted ? self->count++ : self->wanted - 1;
    for (; i > 0 && self->found[i - 1].squared_chord > squared; i--)
        self->found[i] = self->found[i - 1];
    self->found[i] = (cs_neighbour){point, squared};
    if (self->count == self->wanted)
        self->reach = self->found[self->wanted - 1].squared_chord;
}

// `gaps` are the distances to the branch's box along each axis, and `squared` is the sum of their squares.
static void visit(search *self, const cs_tree_point *points, int64_t count, double gaps[3], double squared) {
    if (count <= LEAF) {
        for (int64_t i = 0; i < count; i++)
            consider(self, &points[i]);
        return;
    }
    const cs_tree_point *middle = &points[count / 2];
    const int axis = middle->axis;
    const double gap = self->place[axis] - middle->at[axis], before = gaps[axis];
    const cs_tree_point *starts[] = {points, middle + 1};
    const int64_t counts[] = {count / 2, count - count / 2 - 1};
    const int near = gap > 0;
    visit(self, starts[near], counts[near], gaps, squared);
    squared += gap * gap - before * before;
    if (squared >= self->reach)
        return;
    consider(self, middle);
    gaps[axis] = gap;
    visit(self, starts[!near], counts[!near], gaps, squared);
    gaps[axis] = before;
}

int cs_nearest_points(const cs_point_tree *tree, const double place[3], int wanted, double chord,
                      cs_neighbour *found) {
    search self = {place, wanted, 0, chord * chord, found};
    visit(&self, tree->points, tree->count, (double[3]){0}, 0);
    return self.count;
}
