<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>https://tides.example/</loc></url>
  <url><loc>https://tides.example/errors</loc></url>
  <url><loc>https://tides.example/guide/</loc></url>
  <url><loc>https://tides.example/guide/datum</loc></url>
  <url><loc>https://tides.example/changes</loc></url>
  <url><loc>https://tides.example/changes/2</loc></url>
</urlset>
