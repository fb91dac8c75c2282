#include "thalweg/redaction.hpp"

#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <random>
#include <utility>
#include <vector>

namespace thalweg {
namespace {

using RedactionCases = std::vector<std::pair<std::string, std::string>>;

TEST(Redaction, RemovesCredentialsFromNamesAndMessages) {
  const RedactionCases cases{
      {"/vsicurl/https://me:p@ss@host/a@b.tif?key=1", "/vsicurl/https://host/a@b.tif"},
      {"https://me:se/cret@host:8080/a.tif#frag", "https://host:8080/a.tif"},
      {"/vsicurl?max_retry=3&url=https%3A%2F%2Fme%3Apw%40host%2Fa.tif%3Fsig%3DS&cookie=C",
       "/vsicurl/https://host/a.tif"},
      {"/vsicurl?header.Authorization=Token S&url=http://host/a.tif", "/vsicurl/http://host/a.tif"},
      {"/vsicurl?url=http://host/a.tif&header.Authorization=Bearer S", "/vsicurl/http://host/a.tif"},
      {"/vsizip/{/vsicurl/http://host/a.zip?sig=S/S}/b.tif", "/vsizip/{/vsicurl/http://host/a.zip}/b.tif"},
      {"vrt:///vsicurl/http://host/a.tif?S", "vrt:///vsicurl/http://host/a.tif"},
      {"/vsis3/b/a.tif|credential:AWS_SECRET_ACCESS_KEY=S/S|credential:A=S|option:B=1",
       "/vsis3/b/a.tif|option:B=1"},
      {"/vsicurl/http://host/a.tif authcfg='abc1234'", "/vsicurl/http://host/a.tif"},
      {R"(PG:dbname=a user=me PASSWORD = 'S \' S' table=b)", "PG:dbname=a table=b"},
      {"MYSQL:db,user=me,password=S,S,host=h", "MYSQL:db,host=h"},
      {"MSSQL:server=h;UID=me;PWD={S;S};database=d", "MSSQL:server=h;database=d"},
      {R"(failed for user "me" at h)", "failed for user at h"},
      {"OCI:me/S@db:rivers", "OCI:db:rivers"},
      {"/vsicrypt/key=S,file=a.tif", "/vsicrypt/,file=a.tif"},
      {"<W><UserPwd>me:S</UserPwd><U>http://host/?k=S&amp;a=1</U></W>",
       "<W><UserPwd></UserPwd><U>http://host/</U></W>"},
      {"cannot open http://host/a.tif?sig=S as a raster (GDAL: `a.tif?sig=S' is missing); check it",
       "cannot open http://host/a.tif as a raster (GDAL: `a.tif' is missing); check it"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(redact_secrets(text), expected);
}

TEST(Redaction, KeepsTextWithoutCredentials) {
  for (const char* text :
       {"", "what?.tif", "/data/user=me/a#1.tif", "vrt://a.tif?bands=2", "a.gpkg|layername=x",
        "did you mean area?", "cannot reach tcp://head:8786; start it", "HDF5:a.h5://group/z",
        "http://[::1]:80/a.tif", "--co takes KEY=VALUE"}) {
    EXPECT_EQ(redact_secrets(text), text);
  }
}

TEST(Redaction, DisplayNameIsTheFileName) {
  const RedactionCases cases{
      {"/dir/a b.tif", "a b.tif"},
      {R"(C:\dir\a.tif)", "a.tif"},
      {"dir/grid/", "grid"},
      {R"(NETCDF:"/dir/a.nc":/group/z)", "a.nc"},
      {"NETCDF:/dir.d/a.nc:z", "a.nc"},
      {"GTIFF_DIR:2:/dir/a.tif", "a.tif"},
      {"/vsizip//dir/a.zip/inner/b.tif", "b.tif"},
      {"/dir/a.gpkg|layername=x/y", "a.gpkg"},
      {R"(THALWEG:hand,mask="/dir/m:1.gpkg":/dir/a.tif)", "a.tif"},
      {"THALWEG:filled:NETCDF:\"/dir/a.nc\":z", "a.nc"},
      {"vrt:///dir/a.tif?a_srs=/dir/b.prj", "a.tif"},
      {"/vsicurl/http://me:S@host:80/dir/a.tif?sig=S/S", "a.tif"},
      {"<VRTDataset><SourceFilename>/dir/a.tif</SourceFilename></VRTDataset>", "inline XML"},
      {R"({"type": "Point", "coordinates": [1, 2]})", "inline JSON"},
      {"PG:dbname='gis' password=S sslcert=/dir/c.crt", "gis"},
  };
  for (const auto& [name, expected] : cases) EXPECT_EQ(get_display_name(name), expected) << name;
}

/// Runs a test in an empty working directory, so that relative names refer to its own files.
class RedactionOfLocalFiles : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(directory_);
    std::filesystem::current_path(directory_);
  }

  void TearDown() override {
    std::filesystem::current_path(original_directory_);
    std::filesystem::remove_all(directory_);
  }

  static void create_file(const std::string& name) { ASSERT_TRUE(std::ofstream(name).is_open()) << name; }

 private:
  std::filesystem::path original_directory_ = std::filesystem::current_path();
  std::filesystem::path directory_ = std::filesystem::temp_directory_path() /
                                     ("thalweg-redaction-" + std::to_string(std::random_device()()));
};

TEST_F(RedactionOfLocalFiles, KeepsNamesThatResembleOtherSyntax) {
  for (const std::string name : {"<a>.tif", R"({"a":1}.tif)", "dem?v=2.tif", "user=me.tif", "a b_key=1.tif",
                                 "oci:me@2x.tif", "a|b.tif", "site:north.tif", "pg:1.tif"}) {
    create_file(name);
    for (const std::string& path : {name, std::filesystem::absolute(name).string()}) {
      EXPECT_EQ(redact_secrets(path), path);
      EXPECT_EQ(get_display_name(path), name);
    }
  }
  for (const char* name : {R"(NETCDF:"dem?v=2.tif":z)", "user=me.tif|layername=x"}) {
    EXPECT_EQ(redact_secrets(name), name);
  }
}

TEST_F(RedactionOfLocalFiles, RemovesCredentialsBesideAFileName) {
  create_file("data");
  create_file("a.tif?sig=S");
  EXPECT_EQ(redact_secrets(R"(PG:dbname=a password="data")"), "PG:dbname=a");
  EXPECT_EQ(redact_secrets("data|credential:KEY=S"), "data");
  EXPECT_EQ(redact_secrets("http://host/a.tif?sig=S"), "http://host/a.tif");
  EXPECT_EQ(get_display_name("a.tif?sig=S"), "a.tif");
}

TEST(Redaction, AcceptsArbitraryText) {
  constexpr std::array fragments{
      "http", "://", "/vsicurl",     "?",      "url=", "%3A%2F%2F", "%",       "@",        ":",
      "/",    " ",   "\"",           "'",      "{",    "}",         "\\",      "<",        ">",
      "</",   "=",   "pwd",          "user ",  "OCI:", "PG:",       "dbname=", "THALWEG:", ",",
      ".",    "vrt", "|credential:", "Bearer", "a"};
  std::mt19937 generator(1);
  for (int iteration = 0; iteration < 20000; ++iteration) {
    std::string text;
    for (auto count = generator() % 10; count > 0; --count)
      text += fragments.at(generator() % fragments.size());
    EXPECT_LE(redact_secrets(text).size(), text.size()) << text;
    EXPECT_EQ(get_display_name(text).find('/'), std::string::npos) << text;
    EXPECT_NO_THROW(std::ignore = remove_directories(text, {text})) << text;
  }
}

TEST(Redaction, MessagesKeepFileNamesOnly) {
  EXPECT_EQ(remove_directories("client a/rain.tif (mm/h) and client a/rain.prj differ; see /tmp/cache/log",
                               {"client a/rain.tif", "m/dem.tif"}),
            "rain.tif (mm/h) and rain.prj differ; see log");
}

}  // namespace
}  // namespace thalweg
