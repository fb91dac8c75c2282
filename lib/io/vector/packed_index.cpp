// Sort-tile-recursive packing (Leutenegger, Lopez and Edgington 1997) into the tables of SQLite's R*Tree.
#include "io/vector/packed_index.hpp"

#include <ogrsf_frmts.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>
#include <span>
#include <utility>

#include "platform/parallel.hpp"

namespace thalweg {
namespace {

using Box = PackedIndex::Box;

/// A node is two bytes of depth, two of count, and this many boxes of 24 bytes.
constexpr std::size_t max_boxes_per_node = 51;
constexpr std::size_t node_bytes = 4 + 24 * max_boxes_per_node;
constexpr std::int64_t root_node = 1;

void execute_statement(GDALDataset& dataset, const std::string& statement) {
  dataset.ReleaseResultSet(dataset.ExecuteSQL(statement.c_str(), nullptr, nullptr));
}

/// Creates an empty index, and the GeoPackage standard's triggers that update it when the layer is edited.
void declare_index(GDALDataset& dataset, const std::string& table, const std::string& index) {
  execute_statement(dataset, "CREATE VIRTUAL TABLE " + index + " USING rtree(id, minx, maxx, miny, maxy)");
  execute_statement(
      dataset,
      "CREATE TABLE IF NOT EXISTS gpkg_extensions (table_name TEXT, column_name TEXT, extension_name TEXT "
      "NOT NULL, definition TEXT NOT NULL, scope TEXT NOT NULL, CONSTRAINT ge_tce UNIQUE (table_name, "
      "column_name, extension_name))");
  execute_statement(
      dataset, "INSERT INTO gpkg_extensions VALUES ('" + table +
                   "', 'geom', 'gpkg_rtree_index', 'http://www.geopackage.org/spec120/#extension_rtree', "
                   "'write-only')");
  const auto create_trigger = [&](const char* name, const char* event, const std::string& when,
                                  const std::string& action) {
    execute_statement(dataset, "CREATE TRIGGER " + index + name + " AFTER " + event + " ON " + table +
                                   " WHEN " + when + " BEGIN " + action + "; END");
  };
  const std::string has_geometry = "(NEW.geom NOT NULL AND NOT ST_IsEmpty(NEW.geom))";
  const std::string insert_box = "INSERT OR REPLACE INTO " + index +
                                 " VALUES (NEW.fid, ST_MinX(NEW.geom), ST_MaxX(NEW.geom), ST_MinY(NEW.geom), "
                                 "ST_MaxY(NEW.geom))";
  const std::string delete_box = "DELETE FROM " + index + " WHERE id ";
  create_trigger("_insert", "INSERT", has_geometry, insert_box);
  create_trigger("_update1", "UPDATE OF geom", "OLD.fid = NEW.fid AND " + has_geometry, insert_box);
  create_trigger("_update2", "UPDATE OF geom", "OLD.fid = NEW.fid AND NOT " + has_geometry,
                 delete_box + "= OLD.fid");
  create_trigger("_update3", "UPDATE", "OLD.fid != NEW.fid AND " + has_geometry,
                 delete_box + "= OLD.fid; " + insert_box);
  create_trigger("_update4", "UPDATE", "OLD.fid != NEW.fid AND NOT " + has_geometry,
                 delete_box + "IN (OLD.fid, NEW.fid)");
  create_trigger("_delete", "DELETE", "OLD.geom NOT NULL", delete_box + "= OLD.fid");
}

/// GDAL offers no prepared statements, so rows are inserted by statements of about this length.
constexpr std::size_t statement_bytes = 1 << 16;

struct ChildLink {
  std::int64_t child, node;
};

/// Inserts `links` in order of child. SQLite reads a JSON array faster than a list of rows.
void insert_links(GDALDataset& dataset, const std::string& table, std::vector<ChildLink>& links) {
  tbb::parallel_sort(links, [](const ChildLink& a, const ChildLink& b) { return a.child < b.child; });
  for (auto link = links.begin(); link != links.end();) {
    std::string statement =
        std::format("INSERT INTO {} SELECT {} + key, value FROM json_each('[", table, link->child);
    for (auto child = link->child;
         link != links.end() && link->child == child && statement.size() < statement_bytes; ++link, ++child)
      statement.append(std::to_string(link->node)) += ',';
    statement.back() = ']';
    execute_statement(dataset, statement + "')");
  }
}

/// Sorts `boxes` so that each run of max_boxes_per_node is spatially compact.
void sort_into_tiles(std::span<Box> boxes) {
  const double node_count = std::ceil(static_cast<double>(boxes.size()) / max_boxes_per_node);
  const std::size_t boxes_per_column =
      max_boxes_per_node * static_cast<std::size_t>(std::ceil(std::sqrt(node_count)));
  tbb::parallel_sort(boxes, [](const Box& a, const Box& b) {
    return std::pair(a.west + a.east, a.id) < std::pair(b.west + b.east, b.id);
  });
  parallel_for_parts(boxes.size(), boxes_per_column, [&](std::size_t first, std::size_t count) {
    std::ranges::sort(boxes.subspan(first, count), {}, [](const Box& box) { return box.south + box.north; });
  });
}

/// Returns an R*Tree node's big-endian blob, as an SQL literal.
std::string encode_node(std::span<const Box> boxes, int depth) {
  std::string literal = "x'" + std::string(2 * node_bytes, '0') + "'";
  auto digit = literal.begin() + 2;
  const auto append_hex = [&](std::uint64_t value, int bits) {
    while ((bits -= 4) >= 0) *digit++ = "0123456789abcdef"[value >> bits & 15];
  };
  append_hex(depth, 16);
  append_hex(boxes.size(), 16);
  for (const Box& box : boxes) {
    append_hex(box.id, 64);
    for (const float edge : {box.west, box.east, box.south, box.north}) {
      append_hex(std::bit_cast<std::uint32_t>(edge), 32);
    }
  }
  return literal;
}

Box get_bounding_box(std::int64_t id, std::span<const Box> boxes) {
  return {id, std::ranges::min(boxes, {}, &Box::west).west, std::ranges::max(boxes, {}, &Box::east).east,
          std::ranges::min(boxes, {}, &Box::south).south, std::ranges::max(boxes, {}, &Box::north).north};
}

}  // namespace

void PackedIndex::add(std::int64_t id, const OGREnvelope& bounds) {
  const auto round_down = [](double edge) { return std::nextafter(static_cast<float>(edge), -HUGE_VALF); };
  boxes_.push_back({id, round_down(bounds.MinX), -round_down(-bounds.MaxX), round_down(bounds.MinY),
                    -round_down(-bounds.MaxY)});
}

void PackedIndex::write(GDALDataset& dataset) {
  const std::string name = "rtree_" + table_ + "_geom";
  declare_index(dataset, table_, name);
  std::string node_rows;
  std::int64_t last_node = root_node;
  for (int depth = 0; !boxes_.empty(); ++depth) {
    const bool is_root = boxes_.size() <= max_boxes_per_node;
    sort_into_tiles(boxes_);
    std::vector<Box> parents;
    std::vector<ChildLink> links;
    for (std::size_t first = 0; first < boxes_.size(); first += max_boxes_per_node) {
      const auto children =
          std::span(boxes_).subspan(first, std::min(max_boxes_per_node, boxes_.size() - first));
      const std::int64_t node = is_root ? root_node : ++last_node;
      node_rows += std::format(",({},{})", node, encode_node(children, is_root ? depth : 0));
      if (is_root || node_rows.size() > statement_bytes)
        execute_statement(dataset, "INSERT OR REPLACE INTO " + name + "_node VALUES " +
                                       std::exchange(node_rows, {}).substr(1));
      for (const Box& child : children) links.push_back({child.id, node});
      if (!is_root) parents.push_back(get_bounding_box(node, children));
    }
    insert_links(dataset, name + (depth == 0 ? "_rowid" : "_parent"), links);
    boxes_ = std::move(parents);
  }
}

}  // namespace thalweg
