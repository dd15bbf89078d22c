// What needs the layer over a runtime that has USM.
#include "fixture.h"

TEST_CASE(usm, kernels_may_follow_pointers_into_every_kind) {
  const fixture_t *fixture = fixture_open();
  REQUIRE_OK(fixture_update(fixture, fixture->queue, 0, 3, NULL, NULL));
  CHECK_EQ(fixture_read(fixture, fixture->word), 3);
  CHECK_EQ(layer.indirect_access, 7);
  CHECK_EQ(layer.exposed_lists, 0);
}
