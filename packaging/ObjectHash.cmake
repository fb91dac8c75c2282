# cmake -DOBJECTS=a;b -DOUTPUT=file.cpp -P ObjectHash.cmake
# Defines thalweg::object_hash, which identifies a static library in every program that links it.
set(hashes "")
foreach(object IN LISTS OBJECTS)
  file(SHA1 ${object} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA1 hash ${hashes})
file(WRITE ${OUTPUT} "namespace thalweg { extern const char* const object_hash = \"${hash}\"; }\n")
